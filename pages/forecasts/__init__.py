"""Forecasts: making one, reading it, and the record of those that came true."""
