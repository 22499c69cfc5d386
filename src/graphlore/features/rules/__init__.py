"""The user's lasting instructions: recognising them, and showing them when they matter."""
