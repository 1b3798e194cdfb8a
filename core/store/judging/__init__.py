"""Rules and their optimisations."""
