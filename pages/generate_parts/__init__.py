"""The parts of the view that generates cases."""
