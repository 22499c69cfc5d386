from tests.features.code.conftest import local, repo  # noqa: F401
