"""One file per view; `widgets` holds what they share."""
