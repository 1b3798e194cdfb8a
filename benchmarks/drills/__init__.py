"""Drills on loopback, described in docs/drills.md. A drill that fails raises."""
