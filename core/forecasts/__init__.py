"""Forecasts: what a candidate would do to live traffic, and whether that came true."""
