"""What is injected into a session: the memories that an agent gets without asking."""
