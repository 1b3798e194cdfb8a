"""Playing and scoring a task's sessions in the background."""
