"""The parts of the form that sets up a task."""
