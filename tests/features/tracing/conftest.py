from tests.adapters.conftest import knowing, upstream  # noqa: F401
