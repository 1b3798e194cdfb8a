"""The parts of the knowledge bases view."""
