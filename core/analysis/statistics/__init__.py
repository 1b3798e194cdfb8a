"""Statistical methods on plain numbers. docs/statistics.md describes each."""
