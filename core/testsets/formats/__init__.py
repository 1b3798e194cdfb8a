"""Files of every format, read as sheets of text."""
