"""Sheets to cases: which column holds what, and which rows make a session."""
