"""`verify --repair` keeps every intact event, and hides nothing."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.catalog import CATALOG
from graphlore.errors import Forbidden
from graphlore.log import event as events
from graphlore.log import segments
from graphlore.log.chain import Chain
from graphlore.log.event import NewerFormat, blanked, seal
from graphlore.log.keys import Keys
from graphlore.log.repair import repair
from graphlore.log.repair_record import Repair
from graphlore.log.segments import Segments
from graphlore.log.verify import verify
from graphlore.remote.caller import Caller
from tests import disk
from tests.disk import lines, rewrite, texts
from tests.log.test_tampering import EVENTS, SECRET, append, filled, places
from tests.processes import run

NOTES = [f"walrus {word}" for word in ("alpha", "bravo", "charlie", "delta")]


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def repaired(chain):
    """What was done. The chain then verifies, names the repair, and needs no other."""
    assert verify(chain).fault
    record = repair(chain, "ada")
    verdict = verify(chain)
    assert verdict.fault is None
    assert f"the repair at event {record.seq}" in verdict.warnings[-1]
    assert repair(chain, "ada") is None
    append(chain)
    assert verify(chain).fault is None
    return Repair.of(record)


@settings(max_examples=40)
@given(at=st.integers(0, 10_000), bit=st.integers(0, 7))
def test_any_flipped_bit_is_put_back(at, bit):
    with filled() as (chain, path, held):
        whole = b"".join(held)
        path.write_bytes(flipped(whole, at % (len(whole) - 1), bit))
        assert repaired(chain).first_loss is None
        assert lines(path)[:EVENTS] == held


@pytest.mark.parametrize("mark", [b'"v":1', b',"body":', b'"mac":', b"}}", b"}}\n", b"{"])
@pytest.mark.parametrize("bit", [1, 5])
@pytest.mark.parametrize("place", [0, EVENTS - 1])
def test_a_flipped_bit_in_the_frame_of_a_line_is_put_back(mark, bit, place):
    with filled() as (chain, path, held):
        spoiled = flipped(held[place], held[place].index(mark) + len(mark) - 1, bit)
        rewrite([*held[:place], spoiled, *held[place + 1 :]], path)
        repaired(chain)
        assert lines(path)[:EVENTS] == held


@pytest.mark.parametrize("part", ["agent", "text"])
def test_a_byte_that_became_a_newline_is_put_back(part):
    with filled() as (chain, path, _):
        said = {"agent": "ada", "text": "text"} | {part: "Jo"}
        with chain.appending() as batch:
            batch.add("note", said["agent"], {}, {"text": said["text"]})
        held = lines(path)
        path.write_bytes(path.read_bytes().replace(b'"Jo"', b'"\no"'))
        assert repaired(chain).mended == [EVENTS + 1]
        assert lines(path)[: len(held)] == held


@settings(max_examples=25)
@given(order=st.lists(places, max_size=9))
def test_lines_that_were_removed_repeated_or_moved_leave_the_rest_in_order(order):
    with filled() as (chain, path, held):
        rewrite([*(held[place] for place in order), b"junk\n"], path)
        done = repaired(chain)
        assert lines(path)[:-2] == [held[place] for place in sorted(set(order))]
        lost = {seq for gap in done.gaps for seq in range(gap.after + 1, gap.before)}
        assert lost == {place + 1 for place in range(EVENTS) if place not in order}


def test_a_forged_event_is_set_aside_and_never_sealed():
    with filled() as (chain, path, held):
        before, keys = chain.event_on(held[2]), Keys(bytes(32), chain.keys.log_id)
        _, held[3] = seal(keys, before.tip, "forged", before.at, "note", "ada", {}, {"a": "evil"})
        rewrite(held, path)
        assert str(repaired(chain)) == "event 4 is lost; set aside 1 damaged line"
        assert b"evil" not in path.read_bytes()
        assert [each.read_bytes() for each in path.parents[1].glob("log.torn/*")] == [held[3]]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda held: held[:1] + held[2:],
        lambda held: held[:2] + held[3:],
        lambda held: held[:3] + held[4:],
        lambda held: held[:5] + held[6:],
        lambda held: held[:5],
        lambda held: [*held[:3], blanked(held[3]), *held[4:]],
        lambda held: [*held[:3], b"junk\n", *held[3:]],
        lambda held: [line.replace(b'"gaps":[[3', b'"gaps":[[2') for line in held],
    ],
    ids=["elsewhere", "before", "after", "record", "tail", "body", "in the gap", "its links"],
)
def test_a_repair_excuses_no_later_tampering(tamper):
    with filled() as (chain, path, held):
        rewrite(held[:3] + held[4:], path)
        repaired(chain)
        rewrite(tamper(lines(path)), path)
        repaired(chain)


def test_a_repair_that_a_crash_cut_short_is_on_record_and_is_finished(monkeypatch):
    with filled() as (chain, path, held):
        rewrite([*held[:2], b"junk\n", *held[3:]], path)
        with monkeypatch.context() as patch:
            patch.setattr(Segments, "replace", lambda *_: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                repair(chain, "ada")
        repaired(chain)
        assert "event 3 is lost" in verify(chain).warnings[0]


def test_no_number_is_reused_when_the_last_line_and_the_head_record_are_damaged():
    with filled() as (chain, path, held):
        rewrite([*held[:-1], flipped(held[-1], 30)], path)
        chain.head.path.unlink()
        assert repaired(Chain(path.parent, SECRET, "test")).mended == [EVENTS]
        assert [json.loads(line)["seq"] for line in lines(path)] == list(range(1, EVENTS + 4))


def test_a_genuine_later_version_is_not_taken_for_damage(monkeypatch):
    with filled() as (chain, path, held):
        last = chain.event_on(held[-1])
        with monkeypatch.context() as patch:
            patch.setattr(events, "FORMAT_VERSION", 2)
            _, line = seal(chain.keys, last.tip, "later", last.at, "note", "ada", {}, {})
        rewrite(held := [*held, line], path)
        with pytest.raises(NewerFormat):
            repair(chain, "ada")
        assert lines(path) == held


def remember_notes():
    with graphlore.open(similar=False) as memory:
        return [memory.remember(note, session="s")["id"] for note in NOTES]


def served(memory):
    return sorted(texts(memory.recall("walrus", limit=100)))


def assert_repaired(expected, home):
    with graphlore.open(similar=False) as memory:
        assert not memory.verify()["ok"]
        assert memory.verify(repair=True)["ok"]
        assert memory.verify()["repairs"]
        assert served(memory) == expected
        assert memory.recall("walrus")["degraded"] == []
        memory.rebuild()
        assert (served(memory), memory.recall("walrus")["degraded"]) == (expected, [])
        assert memory.workspace.project_names() == ["test"]
        assert not memory.push(to=home.parent / "other").get("refused")
        memory.export_create(file=home.parent / "all.bundle")
        for note in NOTES:
            if note not in expected:
                memory.remember(note, session="s")
        assert served(memory) == NOTES
    with graphlore.open(home=home.parent / "other", neo4j_uri=None) as other:
        assert served(other) == expected
        assert other.status()["memories"] == len(expected)


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (b'{"v":1,"seq":3', b'{"v":3,"seq":3', None),
        (b'\n{"v":1,"seq":3', b'*{"v":1,"seq":3', None),
        (b"bravo", b"cravo", None),
        (b"bravo", b"forged", NOTES[1]),
        (b'"seq":3,"id"', b"\0" * 12, NOTES[1]),
    ],
    ids=["version", "newline", "one bit of a body", "body", "header"],
)
def test_intact_memories_are_served_before_and_after_a_repair(store, home, old, new, lost):
    remember_notes()
    disk.replace(old, new)
    disk.delete("index.sqlite*")
    with graphlore.open() as memory:
        assert set(served(memory)) - {NOTES[1]} == set(NOTES) - {NOTES[1]}
    assert_repaired([note for note in NOTES if note != lost], home)


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize("kept", [None, 0, 300], ids=["missing", "empty", "cut off"])
def test_a_segment_that_is_missing_or_cut_off_loses_only_its_own(home, monkeypatch, number, kept):
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 900)
    remember_notes()
    path = disk.segment().with_name(f"{number:08d}.jsonl")
    path.unlink() if kept is None else path.write_bytes(path.read_bytes()[:kept])
    left = b"".join(each.read_bytes() for each in path.parent.iterdir())
    assert_repaired([note for note in NOTES if note.encode() in left], home)


def test_both_memories_beside_a_damaged_newline_are_served_and_forgotten_apart(memory):
    first, *_ = remember_notes()
    disk.replace(b'\n{"v":1,"seq":3', b'J{"v":1,"seq":3')
    assert served(memory) == NOTES
    memory.forget(first)
    assert memory.verify(repair=True)["ok"]
    assert served(memory) == NOTES[1:]


def test_a_flipped_bit_does_not_undo_a_retraction(memory):
    memory.retract(remember_notes()[0], why="wrong")
    disk.replace(b"memory.retracted", b"memory.retractee")
    assert memory.verify(repair=True)["ok"]
    assert served(memory) == NOTES[1:]


@pytest.mark.parametrize("new", [b"bravo-and-more", b"cravo"], ids=["lost", "put back"])
@pytest.mark.parametrize("by", ["id", "entity"])
def test_forget_reaches_what_a_repair_set_aside(home, memory, new, by):
    id = memory.remember("zqcanary bravo")["id"]
    disk.replace(b"bravo", new)
    memory.verify(repair=True)
    assert disk.files_holding(disk.folder() / "log.torn", b"zqcanary")
    memory.forget(id) if by == "id" else memory.forget(entity="zqcanary")
    assert disk.files_holding(home, b"zqcanary") == []
    assert memory.verify()["ok"]


def test_a_repair_neither_puts_back_nor_sets_aside_what_was_forgotten(home, memory):
    id = memory.remember("zqcanary")["id"]
    whole = lines()[1]
    memory.forget(id)
    rewrite([lines()[0], flipped(whole, 25), *lines()[2:]])
    assert memory.verify(repair=True)["ok"]
    assert disk.files_holding(home, b"zqcanary") == []


def test_an_earlier_forget_does_not_delete_what_a_repair_sets_aside(memory):
    memory.forget(remember_notes()[0])
    disk.replace(b"bravo", b"forged")
    memory.verify(repair=True)
    memory.rebuild()
    assert disk.files_holding(disk.folder() / "log.torn", b"forged")


def test_what_was_forgotten_stays_so_when_its_tombstone_is_lost(memory):
    memory.forget(remember_notes()[0])
    rewrite(lines()[:-1])
    assert memory.verify(repair=True)["ok"]
    assert served(memory) == NOTES[1:]


def test_a_repair_needs_the_admin_right(memory):
    writer = Caller("bo", "write", None, "bo")
    with pytest.raises(Forbidden, match="admin"):
        CATALOG.verbs["verify"].call(memory.workspace, {"repair": True}, caller=writer)


def test_the_command_that_verify_names_repairs_the_log_beside_an_open_memory(memory):
    remember_notes()
    assert served(memory) == NOTES
    rewrite([line for line in lines() if b"alpha" not in line])
    failed = run("verify")
    repaired = run(*failed.stdout.split("`")[1].split()[1:])
    assert (failed.returncode, repaired.returncode) == (1, 0)
    assert "event 2 is lost" in repaired.stdout
    assert (served(memory), memory.recall("walrus")["degraded"]) == (NOTES[1:], [])


def test_a_repair_of_an_intact_log_changes_nothing(memory):
    remember_notes()
    before = lines()
    assert memory.verify(repair=True)["repairs"] == []
    assert lines() == before


def test_a_repair_that_loses_a_quarantine_admits_no_skill(memory, tmp_path):
    (skill := tmp_path / "tidy").mkdir()
    (skill / "SKILL.md").write_text("Tidy up.\n")
    memory.skill_admit(skill)
    memory.skill_admit(skill)
    path = disk.segment("graphlore-skills")
    rewrite(lines(path)[:-1], path)
    with pytest.raises(graphlore.LogError, match="verify --repair --project graphlore-skills"):
        memory.skill_check(skill)
    assert memory.verify(repair=True, project="graphlore-skills")["ok"]
    assert not memory.skill_check(skill)["ok"]
    memory.skill_admit(skill)
    assert memory.skill_check(skill)["ok"]
