"""Reading what tasks have found."""
