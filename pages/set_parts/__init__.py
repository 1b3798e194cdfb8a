"""The parts of the test set list and of a test set's page."""
