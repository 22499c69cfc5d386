"""The code in the graph, outlines, and their hooks."""

import pytest

import graphlore
from graphlore.features.code.projection import FILE, SYMBOL
from graphlore.store.changes import ENTITY, Ref
from graphlore.store.contract import View
from graphlore.text.fence import to_json
from graphlore.text.tokens import count_tokens
from tests.features.code.repo import note
from tests.features.sessions.agent import Agent

LONG = "".join(f"def step_{n}(order):\n    return order.total * {n}\n\n\n" for n in range(200))


def around(memory, ref, type):
    store = memory._workspace.project().store
    return sorted(step.ref.id for step in store.expand([ref], [type], View.of_everything(), 99))


def counts(memory):
    store = memory._workspace.project().store
    return [store.count(label) for label in (FILE, SYMBOL, ENTITY)]


def test_the_graph_follows_the_files(repo, memory):
    def index():
        reply = memory.index()
        return reply["indexed"], reply["unchanged"], reply["removed"]

    repo.write({".gitignore": "build/\n", ".graphloreignore": "private.py\n"})
    repo.write({"build/made.py": "a = 1", "private.py": "b = 1"})
    repo.write({"src/app.py": "import auth, billing\ndef main(): pass\n"})
    id = note(memory, "verify_token")
    assert (index(), index()) == ((2, 0, 0), (0, 2, 0))
    assert around(memory, Ref(ENTITY, "verify_token"), "NAMED") == ["src/auth.py::verify_token"]
    assert around(memory, Ref(ENTITY, "verify_token"), "MENTIONS") == [id]
    assert around(memory, Ref(FILE, "src/app.py"), "IMPORTS") == ["billing", "src/auth.py"]
    assert (memory.status()["memories"], memory.recall("main billing")["hits"]) == (1, [])

    repo.write({"src/billing.py": "", "src/auth.py": "def check(): pass\n"})
    assert index() == (3, 0, 0)
    assert around(memory, Ref(FILE, "src/app.py"), "IMPORTS") == ["src/auth.py", "src/billing.py"]
    assert around(memory, Ref(FILE, "src/auth.py"), "DEFINES") == ["src/auth.py::check"]
    for name in ("auth", "billing"):
        (repo.root / f"src/{name}.py").unlink()
    assert index() == (1, 0, 2)
    # The memory keeps its two entities; app.py has its own, its symbol's and two packages'.
    assert counts(memory) == [1, 1, 6]
    memory.rebuild()
    assert counts(memory) == [1, 1, 6]


def test_files_that_cannot_be_indexed_are_named(repo, local, tmp_path):
    (tmp_path / "outside.py").write_text("a = 1\n")
    (repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    repo.write({"huge.js": " " * 3_000_000, "odd/\x01.py": "", "đường.PY": "\0\ufeff é = 1"})
    reply = local.index()
    assert (reply["indexed"], reply["left_out"]) == (2, ["huge.js", "odd/\x01.py"])
    for path in ("link.py", "../../outside.py", tmp_path / "outside.py", ".git/HEAD", "src", "\0"):
        with pytest.raises(graphlore.NotFound, match="not a readable file inside"):
            local.outline(str(path))
    with pytest.raises(graphlore.InvalidInput, match="2 MiB"):
        local.outline("huge.js")


def test_an_outline_has_symbols_and_memories(repo, local):
    id = note(local, "Session.refresh", kind="gotcha")
    with graphlore.open(agent="other") as other:
        note(other, "src/auth.py", private=True)
    repo.edit("src/auth.py", "self.user", "self.owner")
    *symbols, fence, hit, _ = local.outline("src\\auth.py", format="text").splitlines()
    assert symbols == [
        "src/auth.py, 12 lines",
        "variables: TOKEN_MINUTES:3",
        "functions: verify_token:6",
        "class Session 10-12: refresh:11",
    ]
    assert fence == "<memories>" and hit.startswith(f"[{id} ") and "gotcha changed]" in hit
    last = {"name": "Session.refresh", "kind": "method", "line": 11, "end_line": 12}
    assert local.outline(str(repo.root / "src/auth.py"))["symbols"][-1] == last

    repo.write({"long.py": LONG})
    note(local, "long.py")
    for budget in (40, 200):
        text = local.outline("long.py", max_tokens=budget, format="text")
        assert count_tokens(text) <= budget and "more: raise max_tokens" in text
    data = local.outline("long.py", max_tokens=400)
    assert data["elided"] and count_tokens(to_json(data)) <= 400


def test_outside_git_there_are_outlines_and_no_index(tmp_path, monkeypatch):
    (tmp_path / "a.go").write_text("package a\nfunc Run() {}\n")
    monkeypatch.chdir(tmp_path)
    with graphlore.open() as memory:
        assert memory.outline("a.go")["symbols"][0]["name"] == "Run"
        with pytest.raises(graphlore.InvalidInput, match="not in a git repository"):
            memory.index()


def test_an_edit_is_indexed_once_the_repository_has_been(repo, local, monkeypatch):
    agent = Agent(repo.root)
    agent.edit("src/auth.py")
    assert local.index()["indexed"] == 1
    repo.edit("src/auth.py", "verify_token", "check_token")
    agent.edit("src/auth.py")
    assert local.index()["indexed"] == 0
    monkeypatch.setenv("GRAPHLORE_REINDEX", "false")
    repo.edit("src/auth.py", "check_token", "test_token")
    agent.edit("src/auth.py")
    assert local.index()["indexed"] == 1


def test_a_repeated_read_gets_the_outline_once(repo, monkeypatch):
    def read(**more):
        return agent.before("Read", file_path=str(repo.root / "long.py"), **more).deny

    repo.write({"long.py": LONG[:2000]})
    agent = Agent(repo.root)
    assert not read() and not read()
    monkeypatch.setenv("GRAPHLORE_OUTLINE_REREADS", "true")
    agent = Agent(repo.root)
    assert not read() and not read(offset=10, limit=5)
    assert "step_0:1 step_1:5" in read()
    assert not read()
    agent.start("compact")
    assert not read()
    repo.edit("long.py", "step_0", "first")
    assert not read()
    assert "first:1" in read()
