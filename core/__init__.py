"""Everything but the views. Pages and commands call these functions and hold no logic of their own."""
