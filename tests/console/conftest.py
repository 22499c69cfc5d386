from contextlib import closing

import pytest

import graphlore
from tests.console.chromium import launched
from tests.console.site import serving


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def agent(folder):
    with graphlore.open() as opened:
        yield opened


@pytest.fixture
def site(folder):
    with serving(folder) as running:
        yield running


@pytest.fixture
def visitor(site):
    with closing(site.by_link()) as signed_in:
        yield signed_in


@pytest.fixture(scope="module")
def browser():
    """It ends with its module, since Playwright's event loop would disturb other tests."""
    with launched() as running:
        yield running
