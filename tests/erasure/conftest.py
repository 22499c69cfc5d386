from tests.access.conftest import server  # noqa: F401
from tests.hooks.conftest import agent, later, lore, repository, user  # noqa: F401
