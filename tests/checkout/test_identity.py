"""Which project a folder gets, as it goes through git's everyday steps."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.checkout.identity.choice import project_of
from graphlore.checkout.identity.remotes import addresses_of
from graphlore.checkout.identity.repository import repository_name
from graphlore.hooks.mailbox import find_root
from graphlore.log.project_folders import name_of_address
from tests.processes import git, texts

TEMPLATE = "https://git.test/team/template.git"
FACT = "Jobs use Celery."


@pytest.fixture(autouse=True)
def user(home, tmp_path, monkeypatch):
    """The user's own folder. No project is named, so each comes from its folder."""
    (tmp_path / "user/.ssh").mkdir(parents=True)
    monkeypatch.delenv("GRAPHLORE_PROJECT")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def call(monkeypatch):
    def call(folder, verb, **arguments):
        folder.mkdir(parents=True, exist_ok=True)
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            with graphlore.open() as memory:
                return memory.call(verb, **arguments)

    return call


def repository(folder, remote=None):
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder.name}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def move_to(folder, remote):
    git(folder, "config", "remote.origin.url", remote)


@pytest.mark.parametrize("way", ["url", "local clone", "copy"])
@pytest.mark.parametrize("both_move_first", [False, True])
def test_copies_of_a_template_part_when_they_get_their_own_remotes(way, both_move_first, tmp_path):
    template, copies = repository(tmp_path / "template"), [tmp_path / "shop", tmp_path / "blog"]
    project_of(template)
    for copy in copies:
        if way == "url":
            repository(copy, TEMPLATE)
        elif way == "copy":
            shutil.copytree(template, copy)
        else:
            git(tmp_path, "clone", template, copy)
    (shared,) = {project_of(copy) for copy in copies}

    for copy in copies:
        move_to(copy, f"git@git.test:team/{copy.name}.git")
        if not both_move_first:
            project_of(copy)
    shop, blog = map(project_of, copies)

    assert len({shop, blog, shared}) == 3
    assert project_of(repository(tmp_path / "again", "https://git.test/team/shop")) == shop


def test_a_later_copy_of_a_template_does_not_join_the_first(tmp_path):
    name = project_of(shop := repository(tmp_path / "shop", TEMPLATE))
    move_to(shop, "https://git.test/team/shop")
    assert project_of(repository(tmp_path / "blog", TEMPLATE)) != name
    assert project_of(shop) == name


def test_the_brief_and_doctor_name_the_project_that_was_left(tmp_path, call):
    shop, blog = (repository(tmp_path / name, TEMPLATE) for name in ("shop", "blog"))
    call(shop, "remember", text=FACT)
    shared = project_of(blog)
    assert "related_projects" not in call(shop, "brief")

    move_to(shop, "https://git.test/team/shop")
    call(shop, "remember", text="Payments use Stripe.")
    assert texts(call(blog, "recall", query="Stripe")) == []
    assert shared in call(shop, "brief", format="text")
    assert f"git config graphlore.project {shared}" in call(shop, "doctor", format="text")

    git(shop, "config", "graphlore.project", shared)
    assert texts(call(shop, "recall", query="Celery")) == [FACT]
    assert f"{blog} shares this project" in call(shop, "doctor", format="text")


def test_a_renamed_remote_keeps_its_project(tmp_path):
    clones = [repository(tmp_path / name, "git@git.test:old/api") for name in ("one", "two")]
    (name,) = set(map(project_of, clones))
    for clone in clones:
        move_to(clone, "git@git.test:new/api")
    clones.append(repository(tmp_path / "three", "https://git.test/new/api"))
    assert set(map(project_of, reversed(clones))) == {name}


@pytest.mark.parametrize("used_at_each_step", [False, True])
@pytest.mark.parametrize("remote", ["hosted", "bare", "file url"])
def test_a_project_follows_its_folder_through_init_a_remote_and_a_clone(
    remote, used_at_each_step, tmp_path, call
):
    folder, bare = tmp_path / "shop", tmp_path / "store.git"
    git(bare, "init", "--bare")
    url = {"hosted": "git@git.test:team/store", "bare": bare, "file url": bare.as_uri()}[remote]
    call(folder, "remember", text=FACT)
    for step in (["init"], ["remote", "add", "origin", url]):
        git(folder, *step)
        assert not used_at_each_step or texts(call(folder, "recall", query="Celery")) == [FACT]

    clone = repository(tmp_path / "clone", url)
    assert texts(call(clone, "recall", query="Celery")) == [FACT]
    assert project_of(folder) == project_of(clone)
    assert "related_projects" not in call(clone, "brief")


def test_new_work_at_an_old_path_starts_afresh(tmp_path):
    folder = tmp_path / "scratch"
    folder.mkdir()
    first = project_of(folder)
    assert project_of(repository(folder)) == first
    moved = shutil.move(folder, tmp_path / "shop")
    folder.mkdir()
    second = project_of(folder)
    assert project_of(repository(folder)) == second != first == project_of(moved)

    shutil.move(folder / ".git", tmp_path / "discarded")
    assert project_of(repository(folder)) not in (first, second)


def test_what_cannot_be_followed_is_named(tmp_path, call):
    call(inner := tmp_path / "site/docs", "remember", text=FACT)
    before = project_of(inner)
    assert call(repository(tmp_path / "site"), "brief")["related_projects"] == [before]

    call(first := repository(tmp_path / "shop"), "remember", text=FACT)
    before = project_of(first)
    git(tmp_path, "clone", first, clone := tmp_path / "store")
    move_to(clone, "https://git.test/team/store")
    shutil.move(first, tmp_path / "elsewhere")
    assert call(clone, "brief")["related_projects"] == [before]


def test_a_repository_of_dotfiles_owns_only_what_it_tracks(user, call):
    shop, blog, editor = user / "shop", user / "blog", user / ".config/editor"
    editor.mkdir(parents=True)
    (editor / "init.lua").touch()
    git(repository(user), "add", ".config")
    call(user, "remember", text="The prompt is green.")
    call(shop, "remember", text=FACT)

    assert texts(call(blog, "recall", query="Celery prompt")) == []
    assert project_of(editor) == project_of(user) != project_of(shop)
    assert "related_projects" not in call(shop, "brief")
    assert "related_projects" not in call(user, "brief")
    assert find_root(shop) == shop and find_root(user) == user

    git(user, "config", "--unset", "graphlore.seen")  # as the first release left it
    assert call(user / "site", "brief")["related_projects"] == [project_of(user)]


SPELLINGS = [
    [
        "https://acme@dev.azure.com/acme/Web%20Shop/_git/api",
        "git@ssh.dev.azure.com:v3/acme/Web%20Shop/api",
        "https://acme.visualstudio.com/DefaultCollection/Web Shop/_git/api",
        "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Shop/api",
    ],
    ["https://dev.azure.com/acme/_git/api", "git@ssh.dev.azure.com:v3/acme/api/api"],
    [
        "ssh://git@code.test:7999/shop/api.git",
        "https://ada@code.test/scm/SHOP/api.git",
        "https://code.test/bitbucket/scm/shop/api.git",
    ],
    [
        "https://github.com/acme/api",
        "ssh://git@ssh.github.com:443/acme/api.git",
        "work:acme/api",
        "git@github.com-ada:acme/api.git",
        "gh:acme/api",
    ],
    ["https://gitlab.com/acme/api", "ssh://git@altssh.gitlab.com:443/acme/api.git"],
    ["https://gitlab.com/scm/acme/api", "git@gitlab.com:scm/acme/api"],
    ["https://tunnel.test/acme/api", "git@tunnel.test:acme/api"],
]


def test_every_spelling_of_a_remote_gives_one_name_on_any_machine(user, tmp_path):
    (user / ".gitconfig").write_text('[url "https://github.com/"]\ninsteadOf = gh:\n')
    (user / ".ssh/more").write_text("Host github.com-* !github.com-old\n HostName=ssh.github.com\n")
    (user / ".ssh/config").write_bytes(
        b'\xef\xbb\xbfInclude mo*\r\n\r\nHOST Work # mine\r\n  hostname "github.com"\r\n'
        b"Host tunnel.test\r\n  HostName 127.0.0.1\r\n"
    )
    names = []
    for group, urls in enumerate(SPELLINGS):
        folders = [tmp_path / f"{group}-{n}" for n in range(len(urls))]
        for folder, url in zip(folders, urls, strict=True):
            git(folder, "init")
            move_to(folder, url)
        (name,) = {project_of(folder, folder / "own home") for folder in folders}
        names.append(name)
    assert len(set(names)) == len(SPELLINGS)


def test_a_mirror_named_by_instead_of_is_the_same_remote(user, tmp_path):
    (user / ".gitconfig").write_text('[url "https://new.test/"]\ninsteadOf = https://old.test/\n')
    old, new = (repository(tmp_path / n, f"https://{n}.test/team/api") for n in ("old", "new"))
    assert project_of(old) == project_of(new)


def test_existing_projects_keep_their_names(tmp_path, call):
    url, name = "git@ssh.dev.azure.com:v3/acme/shop/api", "ssh.dev.azure.com/v3/acme/shop/api"
    name = name_of_address(name)
    with graphlore.open(name) as memory:
        memory.remember(FACT)
    over_https = repository(tmp_path / "https", "https://dev.azure.com/acme/shop/_git/api")
    assert call(over_https, "brief")["related_projects"] == [name]

    clone = repository(tmp_path / "ssh", url)
    assert repository_name(clone) == project_of(clone) == name

    for folder in ("one", "two"):  # as an earlier release left them
        git(
            repository(tmp_path / folder, f"git@git.test:{folder}"),
            "config",
            "graphlore.project",
            name,
        )
        assert project_of(tmp_path / folder) == name


def test_no_login_is_kept_and_a_damaged_list_loses_no_name(home, tmp_path):
    folder = repository(tmp_path / "api", "https://ada:hunter2@git.test/team/api")
    name = project_of(folder)
    assert "hunter2" not in (home / "places.json").read_text() + git(
        folder, "config", "graphlore.seen"
    )
    for damage in ("[{", "[1]", '[{"folder": 1, "project": 2, "inode": 3, "addresses": 4}]'):
        (home / "places.json").write_text(damage)
        assert project_of(folder) == name


@given(st.text(), st.binary(max_size=200))
def test_any_url_and_any_ssh_config_can_be_read(url, config):
    (Path.home() / ".ssh/config").write_bytes(b"Include " + config.translate(None, b"/\\~."))
    assert all("/" in address for address in addresses_of(url, "git@host:a/b"))
