from tests.features.sessions.conftest import agent, later, lore, repository, user  # noqa: F401
from tests.remote.conftest import server  # noqa: F401
