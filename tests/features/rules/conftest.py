from tests.features.sessions.conftest import agent, later, lore, repository, user

__all__ = ["agent", "later", "lore", "repository", "user"]
