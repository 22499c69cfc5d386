"""The console when features are taken out of the catalog."""

import re
from contextlib import closing

import pytest

from graphlore.catalog import CATALOG
from graphlore.runtime.feature import Catalog
from tests.console.site import serving


def catalog_without(*names):
    """Also without the features that require these."""
    gone = set(names)
    while more := {f.name for f in CATALOG.features if gone.intersection(f.requires)} - gone:
        gone |= more
    return Catalog("graphlore.features", [name for name in CATALOG.names if name not in gone])


@pytest.mark.parametrize(
    ("features", "pages"),
    [
        (["skills", "missions"], ["/skills", "/missions", "/inbox"]),
        (["audit", "learning", "staleness"], ["/replay"]),
        (["privacy", "erasure"], ["/sessions"]),
    ],
)
def test_their_pages_go_and_every_link_that_is_left_works(folder, agent, features, pages):
    id = agent.remember("Jobs go through Celery.", session="s1")["id"]
    with serving(folder, catalog_without(*features)) as site, closing(site.by_link()) as visitor:
        assert "Celery" in visitor.read("/", q="jobs")
        shown = visitor.get("/").text + visitor.get(f"/memories/{id}").text
        links = set(re.findall(r'<a [^>]*href="(/[^"]*)"', shown))
        assert {"/graph", "/health", f"/memories/{id}/correct"} <= links
        for link in links:
            visitor.read(link)
        for page in pages:
            assert page not in links
            assert visitor.get(page).status_code == 404
