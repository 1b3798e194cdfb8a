"""Documents: their text, and the passages that cases are written from."""
