"""Every named query, on real commit histories with a few agents' notes on top.

What a query should return is worked out here in Python, from the records that were imported.
"""

import csv
import io
import json
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

import graphlore
from conftest import require
from graphlore.features.history.commits import History
from graphlore.runtime import follower
from graphlore.store.neo4j.library import library
from graphlore.text.names.entities import extract, named
from graphlore.text.times.moments import parse_moment
from tests.features.code.repo import AUTH, Repo

ROOT = Path(__file__).parent.parent
COMMITS = ROOT.parent / "shared/data/commits/memories.jsonl"
LONG_AGO = "2001-01-01"


@dataclass
class Commit:
    ref: str
    at: datetime
    text: str
    files: set[str]  # those that it touched or names

    @classmethod
    def of(cls, record):
        entities = [*map(named, record["about"]), *extract(record["text"])]
        files = {entity.key for entity in entities if entity.kind == "file"}
        return cls(record["ref"], parse_moment(record["at"]), record["text"], files)


def history(corpus):
    if corpus == "own history":
        require(not (ROOT / ".git").exists() and "this is not a git checkout")
        return [
            {"text": c.message, "kind": "commit", "ref": c.hash, "at": c.at, "about": c.paths}
            for c in History(ROOT)
        ]
    if not COMMITS.exists():
        pytest.skip("../shared/data/commits is not beside this checkout")
    lines = COMMITS.read_text(encoding="utf-8").splitlines()[-2000:]
    return [json.loads(line) | {"kind": "commit"} for line in lines]


@pytest.fixture(
    scope="module", params=["own history", pytest.param("public history", marks=pytest.mark.slow)]
)
def world(request, store_environment, tmp_path_factory):
    records, home = history(request.param), tmp_path_factory.mktemp("library")
    (home / "history.jsonl").write_text("\n".join(map(json.dumps, records)))
    commits = [Commit.of(record) for record in records]
    counts = Counter(file for commit in commits for file in commit.files)
    busiest, second = sorted(counts, key=lambda file: (-counts[file], file))[:2]
    settings = {k.removeprefix("GRAPHLORE_").lower(): v for k, v in store_environment.items()}
    with ExitStack() as stack:
        git, ada, bob = (
            stack.enter_context(
                graphlore.open(
                    "library", home=home, agent=agent, embedder="none", similar=False, **settings
                )
            )
            for agent in ("git", "ada", "bob")
        )
        assert git.import_(home / "history.jsonl")["imported"] == len(records)
        ids, before_corrections = add_notes(ada, bob, busiest)
        yield SimpleNamespace(
            memory=git,
            commits=commits,
            counts=counts,
            busiest=busiest,
            second=second,
            ids=ids,
            before_corrections=before_corrections,
        )


def add_notes(ada, bob, file):
    def note(agent, text, **more):
        return agent.remember(text, **more)["id"]

    ids = SimpleNamespace()
    old = {"kind": "decision", "about": file, "at": LONG_AGO}
    ids.old_decision = note(ada, "Keep it in one piece", **old)
    ids.short = note(ada, "Tokens last a quarter of an hour", key="lifetime", at="2002-01-01")
    ids.wrong = note(ada, "Never touch it on a Friday", kind="gotcha", about=file, at=LONG_AGO)
    ids.expired = note(ada, "It is frozen", kind="gotcha", about=file, at=LONG_AGO, ttl="1d")
    before_corrections = datetime.now(UTC)
    new = old | {"at": "2001-06-01", "supersedes": ids.old_decision}
    ids.decision = note(bob, "Split it by topic", **new)
    ids.long = note(bob, "Tokens last an hour", key="lifetime", at="2003-01-01")
    bob.retract(ids.wrong)
    ada.link("zz-checkout", "calls", "zz-billing")
    ada.link("zz-billing", "depends on", file)
    ada.retract(ada.link("zz-checkout", "reads", file)["id"])
    for speaker, words in [("Kim", "Shall we ship?"), ("Lee", "=1+1, and then yes")]:
        note(ada, words, kind="turn", session="standup", speaker=speaker)
    return ids, before_corrections


@pytest.fixture
def ask(neo4j, world):
    def rows(name, *columns, **parameters):
        reply = world.memory.cypher(name, parameters=parameters, limit=10_000, timeout=120)
        picked = [tuple(row[column] for column in columns) for row in reply["rows"]]
        return [one for (one,) in picked] if len(columns) == 1 else picked

    return rows


def newest_first(commits):
    return sorted(commits, key=lambda commit: commit.at)[::-1]


def touching(world, file):
    return [commit for commit in world.commits if file in commit.files]


def test_each_query_has_a_test_and_a_line_in_the_readme():
    readme = (ROOT / "cypher/README.md").read_text(encoding="utf-8")
    assert len(library()) >= 15
    for name in library():
        assert f"test_{name.replace('-', '_')}" in globals()
        assert f"| `{name}` |" in readme


def test_why_file(ask, world):
    first, *rest = ask("why-file", "id", "ref", file=f"./{world.busiest.upper()}")
    assert first == (world.ids.decision, None)
    refs = [ref for _, ref in rest if ref]
    assert refs == [commit.ref for commit in newest_first(touching(world, world.busiest))]
    assert len(rest) == len(refs) + 1  # the link that still holds


def test_what_changed(ask, world):
    times = sorted(commit.at for commit in world.commits)
    since, until = times[len(times) // 3], times[-1] + timedelta(seconds=1)
    expected = newest_first(commit for commit in world.commits if commit.at >= since)
    rows = ask("what-changed", "ref", "summary", since=since.isoformat(), until=until.isoformat())
    assert [row for row in rows if row[0]] == [(c.ref, c.text.split("\n")[0]) for c in expected]
    in_2003 = ask("what-changed", "id", "replaces", since="2003-01-01", until="2004-01-01")
    assert in_2003 == [(world.ids.long, [world.ids.short])]
    assert ask("what-changed", "kind").count("link") == 2  # by default, the last week


def test_believed(ask, world):
    ids, then = world.ids, world.before_corrections.isoformat()
    assert dict(ask("believed", "id", "today", agent="ada", at=then)) == {
        ids.old_decision: "replaced",
        ids.short: "replaced",
        ids.wrong: "retracted",
    }
    assert ask("believed", "id", agent="bob", at=then) == []
    assert ask("believed", "id", agent="bob") == [ids.long, ids.decision]
    assert sorted(ask("believed", "kind", agent="ada")) == ["link", "link", "turn", "turn"]


def test_path(ask, world):
    steps = ask("path", "name", "onward", source="zz-checkout", target=world.busiest)
    assert [(name.lower(), onward) for name, onward in steps] == [
        ("zz-checkout", "calls"),  # the direct link was retracted
        ("zz-billing", "depends on"),
        (world.busiest, None),
    ]
    commit = max(touching(world, world.busiest), key=lambda commit: len(commit.files))
    other = min(commit.files - {world.busiest})
    assert ask("path", "kind", source=other, target=world.busiest) == ["file", "commit", "file"]
    assert ask("path", "kind", source=other, target=other) == []


def test_hot_spots(ask, world):
    rows = ask("hot-spots", "file", "memories", since="2004-01-01")
    expected = world.counts + Counter([world.busiest])  # the link
    assert [count for _, count in rows] == [count for _, count in expected.most_common(25)]
    assert all(expected[file.lower()] == count for file, count in rows)


def test_changed_together(ask, world):
    commits = touching(world, world.second)
    expected = Counter(file for commit in commits for file in commit.files - {world.second})
    rows = ask("changed-together", "file", "together", "percent", file=world.second)
    assert [row[1] for row in rows] == [count for _, count in expected.most_common(25)]
    for file, together, percent in rows:
        assert together == expected[file.lower()]
        assert percent == pytest.approx(100 * together / len(commits), abs=0.5)


def test_fact_history(ask):
    assert ask("fact-history", "since", "until", "agent", key="lifetime") == [
        ("2002-01-01", "2003-01-01", "ada"),
        ("2003-01-01", None, "bob"),
    ]


def test_decisions(ask):
    assert ask("decisions", "agent", "text", "replaces") == [
        ("bob", "Split it by topic", ["Keep it in one piece"])
    ]


def test_corrections(ask):
    assert ask("corrections", "outcome", "author", "corrector", "now") == [
        ("retracted", "ada", None, None),
        ("retracted", "ada", None, None),
        ("replaced", "ada", "bob", "Tokens last an hour"),
        ("replaced", "ada", "bob", "Split it by topic"),
    ]
    assert ask("corrections", "id", since="2999-01-01") == []


def test_stale_decisions(ask, world):
    commits = world.counts[world.busiest]
    assert ask("stale-decisions", "id", "commits_since") == [(world.ids.decision, commits)]
    assert ask("stale-decisions", "id", commits=commits + 1) == []


def test_unexplained_files(ask, world):
    rows = [(file.lower(), count) for file, count in ask("unexplained-files", "file", "commits")]
    assert world.busiest not in dict(rows)
    assert rows[0][1] == dict(rows)[world.second] == world.counts[world.second]


def test_impact(ask, world):
    assert ask("impact", "steps", "name", "relation", entity=world.busiest) == [
        (1, "zz-billing", "depends on"),
        (2, "zz-checkout", "calls"),
    ]


def test_who_knows(ask, world):
    commits = newest_first(touching(world, world.busiest))
    git, ada, bob = ask("who-knows", "agent", "memories", "summary", entity=world.busiest)
    assert git == ("git", len(commits), commits[0].text.split("\n")[0])
    assert (ada[:2], bob) == (("ada", 1), ("bob", 1, "Split it by topic"))


def test_agents(ask, world):
    assert set(ask("agents", "agent", "memories", "retracted", "replaced")) == {
        ("git", len(world.commits), 0, 0),
        ("ada", 9, 2, 2),
        ("bob", 2, 0, 0),
    }


def test_session(ask):
    assert ask("session", "who", "text", session="standup") == [
        ("Kim", "Shall we ship?"),
        ("Lee", "=1+1, and then yes"),
    ]


def test_find_entity(ask, world):
    assert ask("find-entity", "name", part="ZZ-b") == ["zz-billing"]
    found = ask("find-entity", "name", "mentions", part=world.second[1:])
    assert (world.second, world.counts[world.second]) in [(n.lower(), m) for n, m in found]


def test_neighbourhood(ask, world):
    rows = ask("neighbourhood", "mention", "origin", entity=world.second)
    latest = newest_first(touching(world, world.second))[:15]
    assert [mention[2]["ref"] for mention, _ in rows] == [commit.ref for commit in latest]
    assert {origin[0][2]["name"] for _, origin in rows} == {"git"}


@pytest.fixture
def indexed(neo4j, tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    repo.write({"auth.py": AUTH, "app.py": "import auth", "cli.py": "import app, hashlib"})
    repo.git("init", "-q")
    monkeypatch.chdir(repo.root)
    with graphlore.open() as memory:
        memory.index()
        memory.remember("Start it with --reload", kind="gotcha", about="app.py")
        memory.remember("`Session.refresh` is not thread-safe")
        memory.retract(memory.remember("It never fails", about=["refresh", "app.py"])["id"])
        yield lambda name, **given: memory.cypher(name, parameters=given)["rows"]


def test_importers(indexed):
    assert indexed("importers", file="Auth.py") == [
        {"file": "app.py", "importers": 1, "notes": ["Start it with --reload"]}
    ]
    assert [row["file"] for row in indexed("importers", file="hashlib")] == ["auth.py", "cli.py"]


def test_where_defined(indexed):
    where = {"symbol": "Session.refresh", "kind": "method", "file": "auth.py", "line": 11}
    assert indexed("where-defined", symbol="refresh()") == [
        where | {"notes": ["`Session.refresh` is not thread-safe"]}
    ]


def test_projects(ask, world):
    (scope,) = ask("RETURN $scope AS scope", "scope")
    rows = ask("projects", "scope", "project", "memories", "agents")
    assert (scope, "library", len(world.commits) + 11, 3) in rows


@pytest.mark.slow
def test_a_file_runs_as_pasted_with_no_parameters(ask, world):
    (scope,) = ask("RETURN $scope AS scope", "scope")
    for query in library().values():
        assert "$" not in query.text
        pasted = query.text.replace("null AS scope", f"'{scope}' AS scope")
        assert world.memory.cypher(pasted, timeout=120)["columns"]
    everywhere = library()["impact"].text.replace("README.md", "zz-billing")
    assert "zz-checkout" in ask(everywhere, "name")


def test_a_value_stays_a_value(ask):
    assert ask("fact-history", "id", key="lifetime' AS key MATCH (n) RETURN n //") == []


def test_a_named_query_sees_one_project(neo4j, world):
    world.memory.remember("Not a decision", project="another")
    assert world.memory.cypher("decisions", project="another")["rows"] == []


def test_rows_come_as_a_table_or_as_csv(neo4j, world):
    asked = {"set": "session=standup", "format": "text"}
    header, _, first, remark = world.memory.cypher("session", limit=1, **asked).splitlines()
    assert (header.split()[:2], first.split()[1]) == (["at", "who"], "Kim")
    assert "only the first 1 rows" in remark
    rows = csv.DictReader(io.StringIO(world.memory.cypher("session", csv=True, **asked)))
    assert [row["text"] for row in rows] == ["Shall we ship?", "'=1+1, and then yes"]


def test_mission(neo4j):
    with graphlore.open() as memory:
        memory.mission_start("An earlier one")
        id = memory.mission_start("Ship it", phases=["Plan: agreed", "Build: tested; merged"])["id"]
        memory.task_add("Write it", phase=2)
        memory.task_add("Think")
        memory.task_claim(agent="ada")
        memory.finding_report("It is hard.", agent="ada")
        memory.phase_close(evidence=memory.remember("We agreed.")["id"], mission=id)
        for name in (id, "latest"):
            rows = memory.cypher("mission", parameters={"mission": name})["rows"]
            assert [list(row.values())[:4] for row in rows] == [
                ["mission", "active", "Ship it", None],
                ["phase", "closed", "Plan", None],
                ["task", "held", "Think", "ada"],
                ["phase", "0 of 2 checked", "Build", None],
                ["task", "open", "Write it", None],
                ["finding", "pending", "It is hard.", "ada"],
            ]


@pytest.fixture
def ada(neo4j):
    with graphlore.open(agent="ada") as memory:
        yield memory


@pytest.fixture
def bob(neo4j):
    with graphlore.open(agent="bob") as memory:
        yield memory


def rows_of(memory, name, /, *columns, **parameters):
    rows = memory.cypher(name, parameters=parameters)["rows"]
    return [tuple(row[column] for column in columns) for row in rows]


def commit(memory, hash, author, files, **meta):
    meta |= {"hash": hash * 40, "author": author}
    memory.remember(f"Change {hash}", kind="commit", ref=hash * 40, about=files, meta=meta)


def test_authors(ada):
    commit(ada, "a", "Kim", ["old.py"])
    commit(ada, "b", "Kim", ["old.py", "new.py"], renames={"old.py": "new.py"})
    commit(ada, "c", "Lee", ["new.py"])
    commit(ada, "d", "Lee", ["other.py"])
    assert rows_of(ada, "authors", "author", "commits", file="new.py") == [("Kim", 2), ("Lee", 1)]


def test_episodes(ada):
    id = ada.remember("Mended the pool", kind="episode", about=["pool.py", "a" * 7])["id"]
    commit(ada, "a", "Kim", ["pool.py"])
    commit(ada, "b", "Kim", ["pool.py"])
    assert rows_of(ada, "episodes", "id", "commits", entity="pool.py") == [(id, ["a" * 7])]


def test_rules(ada):
    ada.remember("Indent with tabs.", kind="rule", key="indent")
    ada.remember("Indent with spaces.", kind="rule", key="indent")
    assert rows_of(ada, "rules", "rule", "earlier_versions") == [("Indent with spaces.", 1)]


def test_relations(ada):
    id = ada.remember("Checkout uses Postgres.")["id"]
    same = ada.link("PG", "same as", "Postgres")["id"]
    found = rows_of(ada, "relations", "source", "relation", "memory", entity="pg")
    assert found == [("PG", "same as", same), ("Checkout", "uses", id)]
    ada.retract(same)
    assert rows_of(ada, "relations", "source", entity="pg") == []


def test_repeats(ada, bob):
    id = ada.remember("The integration tests need a running Redis server.")["id"]
    again = bob.remember("The integration tests need a running Redis server.")["id"]
    assert rows_of(ada, "repeats", "id", "repeated", "agents") == [(id, 1, ["bob"])]
    bob.retract(again)
    assert rows_of(ada, "repeats", "id") == []


def test_merges(ada):
    said = "The integration tests need a running Redis server on the host"
    sources = [ada.remember(f"{said}{end}")["id"] for end in (".", " machine.")]
    (merge,) = ada.consolidate(only="merge")["proposals"]
    assert rows_of(ada, "merges", "id") == []
    ada.finding_review(accept=merge["id"], promote=True)
    assert rows_of(ada, "merges", "sources") == [(sources,)]
    ada.finding_rollback(merge["id"])
    assert rows_of(ada, "merges", "id") == []


def test_doubts(ada):
    premise = ada.remember("The queue holds a million jobs.", key="size")["id"]
    first, second = (ada.remember(text)["id"] for text in ("Shard it.", "Buy more disks."))
    ada.link(first, "derived from", premise)
    link = ada.link(second, "based-on", first)["id"]

    def doubted():
        found = {id for (id,) in rows_of(ada, "doubts", "id")}
        assert found == {id for id in (first, second) if "doubtful" in ada.show(id)["flags"]}
        return found

    ada.remember("The queue holds a million jobs.", key="size")
    assert doubted() == set()
    ada.remember("The queue is nearly empty.", key="size")
    assert doubted() == {first, second}
    ada.retract(link)
    assert doubted() == {first}


def test_feedback(ada, bob):
    id = ada.remember("Tokens last an hour.")["id"]
    ada.feedback(id, verdict="helpful")
    bob.feedback(id, verdict="wrong", why="They last a day.")
    assert rows_of(ada, "feedback", "agent", "verdict", "why") == [
        ("bob", "wrong", "They last a day."),
        ("ada", "helpful", None),
    ]
    (given,) = ada.cypher("MATCH (f:Feedback {scope: $scope, agent: 'bob'}) RETURN f.id AS id")[
        "rows"
    ]
    bob.forget(given["id"])
    assert rows_of(ada, "feedback", "agent") == [("ada",)]
    assert "a day" not in str(ada.cypher("MATCH (n {scope: $scope}) RETURN n"))
    assert ada.verify()["ok"]

    ada.forget(id)
    assert ada.cypher("MATCH (f:Feedback {scope: $scope}) RETURN f")["rows"] == []
    assert ada.verify()["ok"]


def test_relied_on(ada, bob):
    id = ada.remember("Tokens last an hour.")["id"]
    ada.mission_start("Ship it")
    task = ada.task_add("Renew tokens")["id"]
    lease = ada.task_claim(task)["lease"]

    def relied():
        bob.workspace.project().activity.flush()
        return set(rows_of(ada, "relied-on", "agent", "times", "task", "passed", memory=id))

    bob.show(id)
    ada.recall("How long do tokens last?")
    ada.task_done(task, lease=lease)
    before = relied()
    assert {("bob", 1, None, None), ("ada", None, "Renew tokens", True)} < before
    bob.show(id)
    counted = relied()
    assert counted - before == {("bob", 2, None, None)}
    assert ada.verify()["ok"]
    ada.rebuild()
    assert relied() == counted

    ada.forget(id)
    assert ada.cypher("MATCH (r:Reader {scope: $scope}) RETURN r")["rows"] == []


def test_receipts_are_counted_anew_when_their_chain_is_replaced(ada, home):
    id = ada.remember("Tokens last an hour.")["id"]
    ada.show(id)
    assert rows_of(ada, "relied-on", "times", memory=id) == [(1,)]
    (segment,) = home.glob("projects/*/activity/*.jsonl")
    earlier = segment.read_bytes()
    ada.show(id)
    assert rows_of(ada, "relied-on", "times", memory=id) == [(2,)]
    segment.write_bytes(earlier)
    assert rows_of(ada, "relied-on", "times", memory=id) == [(1,)]


def test_a_server_counts_receipts_by_itself(ada, monkeypatch):
    id = ada.remember("Tokens last an hour.")["id"]
    ada.show(id)
    project = ada.workspace.project()
    monkeypatch.setattr(follower, "_RECEIPTS_SECONDS", 0)
    following = follower.Follower()
    following.start(project)
    query = "MATCH (:Memory {scope: $scope})<-[r:WAS_SHOWN]-() RETURN r.times"
    try:
        for _ in range(600):
            following.poll(project)
            if counted := project.store.connection.row(query, scope=project.store.scope):
                break
            time.sleep(0.1)
    finally:
        follower.close_followers([following])
    assert counted == [1]
