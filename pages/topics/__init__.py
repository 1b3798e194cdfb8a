"""What users ask about, and what to fix first."""
