"""The parts of the view that compares rule versions."""
