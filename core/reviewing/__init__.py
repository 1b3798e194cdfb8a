"""Leading analysts through the sessions that they verify."""
