"""What people have verified, and what they should verify next."""
