"""A mistyped project is not made, and one's own needs no making."""

import pytest

import graphlore
from graphlore import InvalidInput, NotFound
from graphlore.log.projects import project_names
from tests.remote.team_server import Server
from tests.remote.test_server import over_mcp

CALLS = [
    ("recall", {"query": "jobs"}),
    ("status", {}),
    ("task_list", {}),
    ("forget", {"id": "abc"}),
    ("retract", {"id": "abc"}),
]


def test_a_mistyped_project_is_refused_with_near_names(home):
    with graphlore.open() as memory:
        for name in ("shop", "billing-1f0c22ab"):
            memory.remember("Jobs use Celery.", project=name)
        for verb, arguments in CALLS:
            with pytest.raises(NotFound, match=r"'shpo'; did you mean 'shop'\?"):
                memory.call(verb, project="shpo", **arguments)
        with pytest.raises(NotFound, match="mean 'billing-1f0c22ab'"):
            memory.brief(project="Billing")
        with pytest.raises(NotFound, match="leave `project` out"):
            memory.brief(project="zebra")
        assert project_names(home) == ["billing-1f0c22ab", "shop"]
        assert memory.brief(project="test")["memories"] == 0


def test_a_team_server_makes_only_the_projects_of_its_clients(tmp_path):
    with Server(tmp_path, project="") as server:
        root = server.key("root", projects=None)
        with server.open(root, project="shop") as memory:
            assert memory.recall("jobs")["hits"] == []
            assert memory.status(project="shop")["log"] is None
            for verb, arguments in CALLS:
                with pytest.raises(NotFound, match="mean 'shop'"):
                    memory.call(verb, project="shpo", **arguments)
        (said,) = over_mcp(f"{server.url}/mcp", [("brief", {"project": "shpo"})], auth=root)
        assert "mean 'shop'" in said
        with (
            server.open(server.key("rita", "read", ("shops",))) as outsider,
            pytest.raises(NotFound) as refusal,
        ):
            outsider.brief(project="shops")
        assert "'shop'" not in str(refusal.value)
        with server.open(server.key("lead", "admin", ("shop",)), project="shop") as admin:
            assert admin.status()["log"].startswith(str(server.home))
        assert project_names(server.home) == ["shop"]


@pytest.mark.parametrize("name", ["notes.md", "memories.jsonl"])
def test_an_import_through_a_team_server_begins_no_mistyped_project(tmp_path, name):
    (file := tmp_path / name).write_text('{"text": "The walrus sings"}\n')
    with Server(tmp_path, project="") as server:
        with server.open(server.key("root", projects=None), project="work-3fa9c0de") as memory:
            with pytest.raises(InvalidInput, match="mean 'work-3fa9c0de'"):
                memory.import_(file, project="work")
            assert memory.import_(file, project="zebra")["imported"] == 1
        assert project_names(server.home) == ["zebra"]
