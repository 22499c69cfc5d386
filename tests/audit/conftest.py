from tests.hooks.conftest import agent, later, lore, repository, user  # noqa: F401
