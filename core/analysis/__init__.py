"""Figures: metrics, intervals, agreement and comparison."""
