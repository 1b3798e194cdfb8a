"""Setting tasks or rule versions against each other, and the gates built on that."""
