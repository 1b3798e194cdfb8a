"""The DuckDB store. SQL lives only here."""
