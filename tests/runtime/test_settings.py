"""Settings, the project's name, and the Python door."""

import shutil

import pytest

import graphlore
from graphlore.checkout.identity.choice import project_of
from graphlore.log.project_folders import project_folder
from graphlore.settings import load_settings
from tests.processes import git, texts


@pytest.fixture
def config(home):
    home.mkdir()
    return home / "config.toml"


def test_a_keyword_outranks_a_variable_and_that_the_file(config, monkeypatch):
    config.write_bytes(b'\xef\xbb\xbfagent = "file"\r\nSIMILAR = false\r\nneo4j_uri = ""\r\n')
    settings = load_settings()
    assert (settings.agent, settings.similar, settings.neo4j_uri) == ("file", False, None)
    monkeypatch.setenv("GRAPHLORE_AGENT", "variable")
    assert load_settings().agent == "variable"
    assert load_settings(agent="keyword").agent == "keyword"


@pytest.mark.parametrize("setting", ["neo4j_ca", "server_ca"])
def test_a_path_in_the_file_is_relative_to_the_file(config, home, setting):
    config.write_text(f'{setting} = "ca.crt"')
    assert getattr(load_settings(), setting) == home / "ca.crt"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("agent = ", "Invalid value"), ("agnet = 1", "agnet"), ('similar = "hunter2"', "similar")],
)
def test_a_bad_file_is_named_and_its_values_are_not(config, content, complaint):
    config.write_text(content)
    with pytest.raises(graphlore.InvalidInput, match=rf"config\.toml: {complaint}") as caught:
        graphlore.open()
    assert "hunter2" not in str(caught.value)


def test_a_bad_variable_or_keyword_is_named(monkeypatch):
    with pytest.raises(graphlore.InvalidInput, match="hoem"):
        graphlore.open(hoem="x")
    monkeypatch.setenv("GRAPHLORE_RECEIPTS", "perhaps")
    with pytest.raises(graphlore.InvalidInput, match="receipts"):
        graphlore.open()


def repository(folder):
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def test_a_project_is_its_repository_and_not_its_folder(tmp_path):
    first, unrelated = repository(tmp_path / "a/api"), repository(tmp_path / "b/api")
    (first / "src").mkdir()
    git(first, "worktree", "add", tmp_path / "worktree")
    git(tmp_path, "clone", first, "early-clone")
    name = project_of(tmp_path / "early-clone")

    assert project_of(unrelated) != name
    assert project_of(tmp_path / "worktree") == project_of(first / "src") == name
    assert project_of(shutil.move(first, tmp_path / "Año 1")) == name


def test_clones_share_a_project_however_their_remote_is_spelled(tmp_path):
    def named(folder, remote):
        git(repository(tmp_path / folder), "remote", "add", "origin", remote)
        return project_of(tmp_path / folder)

    name = named("https", "https://token@git.test/Team/api.git")
    assert named("scp", "git@git.test:team/api") == name
    assert named("ssh", "ssh://git@git.test:2222/team/api.git/") == name
    assert named("other", "https://git.test/rival/api.git") != name


def test_folders_outside_git_stay_apart(tmp_path):
    assert project_of(tmp_path / "a/api") != project_of(tmp_path / "b/api")


def test_any_project_name_gets_its_own_folder_inside_the_home(home):
    folders = {project_folder(home, name) for name in ("api", "API", "../api", "..", "项目")}
    assert len({folder.name.lower() for folder in folders}) == 5
    assert {folder.parent for folder in folders} == {home / "projects"}


def test_the_python_api_keeps_projects_apart_and_refuses_misuse():
    with graphlore.open("one") as memory:
        memory.remember("Jobs use Celery.", project="two")
        assert texts(memory.recall("Celery")) == []
        assert "Celery" in memory.recall("Celery", project="two", format="text")
        with pytest.raises(graphlore.InvalidInput, match="no verb"):
            memory.call("recollect")
    with pytest.raises(graphlore.InvalidInput, match="closed"):
        memory.status()
