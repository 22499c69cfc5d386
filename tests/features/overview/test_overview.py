import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.features.overview.commands import commands_in
from tests.processes import git

README = """\
<p align="center"><img src="logo.png"></p>

# Larkspur

[![CI](https://ci.example/badge.svg)](https://ci.example)

**Larkspur** sends [invoices](docs/invoices.md) for small shops.

## Development

```sh
$ npm install
$ npm run build   # takes a minute
$ npm test
```
"""
AGENTS = "# Agents\n\nRun `pnpm test --filter api` or `pnpm test`. Make sure the tests pass.\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def lore(shop):
    with graphlore.open() as opened:
        yield opened


def test_the_documents_say_what_the_project_is_and_how_to_test_it(shop, lore):
    for name, text in {"README.md": README, "AGENTS.md": AGENTS}.items():
        (shop / name).write_bytes(text.replace("\n", "\r\n").encode())
        lore.import_(shop / name)
    (shop / "Makefile").write_text("test:\n\ttrue\nlint: deps\n\ttrue\n")
    card = lore.brief()
    (about,) = card["hits"]
    assert about["text"] == "Larkspur sends invoices for small shops."
    assert card["overview"] == [
        "Commands: build `npm run build`; test `pnpm test`; lint `make lint`"
    ]
    lore.forget(about["id"])
    assert "sends invoices" not in lore.brief(format="text")


def test_manifests_stand_in_for_documents(shop, lore):
    package = {"description": "Invoices for shops.", "scripts": {"build": "tsc", "dev": "vite"}}
    (shop / "package.json").write_text("\ufeff" + json.dumps(package), encoding="utf-8")
    (shop / "yarn.lock").touch()
    (shop / "pyproject.toml").write_text("[not toml")
    (shop / "go.mod").touch()
    assert lore.brief()["overview"] == [
        "About: Invoices for shops.",
        "Commands: build `yarn run build`; test `go test ./...`",
    ]
    lore.remember("Another project.", project="other")
    assert "overview" not in lore.brief(project="other")
    with graphlore.open(overview=False) as plain:
        assert "overview" not in plain.brief()


def test_a_command_that_verified_episodes_fills_a_gap(shop, lore):
    (shop / "Makefile").write_text("build:\n\ttrue\n")
    for command in ("cargo build", "cargo test 2>&1 | tail -5", "cargo test", "cargo test -p api"):
        lore.remember(f"Ran {command}.", kind="episode", meta={"verified_by": command})
    assert lore.brief()["overview"][1] == "Recent work was verified by `cargo test`"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["make", " test", "`", "\n", "$(", ";", "| sh"]) | st.text()))
def test_a_command_never_has_a_pipe_or_a_substitution(pieces):
    assert all(set(command).isdisjoint("`$|;\n") for command in commands_in("".join(pieces)))
