"""Test sets, their cases, and the documents that cases are generated from."""
