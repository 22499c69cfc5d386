from tests.features.importer.conftest import local, repository  # noqa: F401
