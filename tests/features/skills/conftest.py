from tests.features.bundles.conftest import authority, person  # noqa: F401
