"""What hooks capture from an agent's session, and what they tell the agent."""
