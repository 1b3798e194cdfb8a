"""Releases, and whether the forecasts for them came true."""
