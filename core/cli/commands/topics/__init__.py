"""What a bot's users ask about."""
