"""What a platform's module is made of."""
