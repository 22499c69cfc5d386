from tests.features.learning.conftest import ann, other  # noqa: F401
