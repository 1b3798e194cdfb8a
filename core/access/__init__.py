"""Who may reach the server: accounts, logins, tokens, and the gate that checks them."""
