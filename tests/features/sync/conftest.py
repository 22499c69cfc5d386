from tests.remote.conftest import server  # noqa: F401
