"""Test sets as files: reading, mapping columns and writing."""
