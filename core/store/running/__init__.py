"""Tasks and their scorings, from the plan to the last result."""
