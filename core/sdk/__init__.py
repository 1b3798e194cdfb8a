"""What `import turnscore` offers. Each function runs the command of its name, here or on the server with the store."""
