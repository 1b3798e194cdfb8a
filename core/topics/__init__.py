"""What a bot's users ask about, and what to fix first."""
