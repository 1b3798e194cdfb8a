"""The parts of the comparison view."""
