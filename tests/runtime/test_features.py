"""A feature is added or removed with one folder and one line, here in a copy of the source."""

import json
import shutil
from pathlib import Path

import pytest

import graphlore
from graphlore.catalog import CATALOG
from graphlore.runtime.feature import Catalog
from tests.manual.pages import blocks
from tests.processes import run, stdio_server
from tools import ROOT


class Source:
    def __init__(self, package):
        self.package, self.catalog = package, package / "catalog.py"

    def add(self, name, code):
        (self.package / "features" / name).mkdir()
        (self.package / "features" / name / "__init__.py").touch()
        (self.package / "features" / name / "feature.py").write_text(code, "utf-8")
        last = f'        "{CATALOG.names[-1]}",\n'
        self._replace_line(last, f'{last}        "{name}",\n')

    def remove(self, name):
        shutil.rmtree(self.package / "features" / name)
        self._replace_line(f'        "{name}",\n', "")

    def _replace_line(self, old, new):
        text = self.catalog.read_text("utf-8")
        assert text.count(old) == 1
        self.catalog.write_text(text.replace(old, new), "utf-8")


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The processes that the test starts run this copy."""
    package = tmp_path / "source" / "graphlore"
    shutil.copytree(Path(graphlore.__file__).parent, package)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.setenv("GRAPHLORE_HOOK_TIMEOUT", "60")
    for name in ("XDG_CACHE_HOME", "HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.chdir(tmp_path)
    return Source(package)


def output(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def commands():
    return {line.split()[0] for line in output("help").splitlines() if line.startswith("  ")}


def with_dependants(name):
    direct = [feature.name for feature in CATALOG.features if name in feature.requires]
    return {name}.union(*map(with_dependants, direct))


def test_the_manuals_example_works(source, tmp_path):
    feature, hook_step = (each.content for each in blocks(ROOT / "docs/development.md", "python"))
    assert "deployed" not in commands()

    with_hook = feature.replace("FEATURE = Feature(", "FEATURE = Feature(hooks=[LOCK_CHECK],")
    source.add("deploys", hook_step + with_hook)

    assert "deployed" in commands(), "the cached help should have been redrawn"
    assert output("deployed", "41") == "Noted build 41.\n"
    with stdio_server() as agent:
        assert agent.call("brief")["build"] == 41
        agent.ask("tools/call", name="more", arguments={"tool": "deployed", "build": 42})
    assert "Build 42 is deployed." in output("brief")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(tmp_path / "uv.lock")}}
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(tmp_path), **edit}
    assert "uv.lock is generated" in output("hook", "claude-code", input=json.dumps(event).encode())


@pytest.mark.parametrize(
    ("name", "command"), [("missions", "task"), ("sessions", "calls"), ("importer", "import")]
)
def test_the_rest_works_without_a_feature(name, command, source, tmp_path):
    with graphlore.open() as memory:  # this process still has every feature
        memory.pin(memory.remember("Jobs go through Celery.", kind="decision")["id"])
        memory.mission_start("Move the jobs to Dramatiq")

    for each in with_dependants(name):
        source.remove(each)

    listed = commands()
    assert "recall" in listed and command not in listed
    with stdio_server() as agent:
        agent.call("remember", text="Celery retries three times.")
        assert len(agent.call("recall", query="Celery")["hits"]) == 2
    output("verify")
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(tmp_path)}
    output("hook", "claude-code", input=json.dumps(event).encode())


def test_a_feature_names_what_it_requires_and_lacks():
    with pytest.raises(LookupError, match="the feature admin requires memory"):
        _ = Catalog("graphlore.features", ["admin"]).features
