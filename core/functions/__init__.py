"""A user's Python functions as a bot or a check. They run in that user's process alone, never in the server."""
