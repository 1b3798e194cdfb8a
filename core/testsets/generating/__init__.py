"""Cases that a model writes. `core.running.generating` runs the work."""
