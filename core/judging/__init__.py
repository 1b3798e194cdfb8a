"""Turning a transcript into a verdict."""
