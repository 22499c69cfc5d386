from tests.features.sessions.conftest import agent, later, lore, repository, user  # noqa: F401
