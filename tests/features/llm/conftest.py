from tests.features.learning.conftest import lore, other  # noqa: F401
