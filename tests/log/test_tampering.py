"""Whatever is done to a chain's files, `verify` names the first bad position."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from graphlore.log.chain import Chain
from graphlore.log.event import blanked, seal
from graphlore.log.keys import Keys
from graphlore.log.verify import verify
from tests.disk import lines, rewrite

SECRET = bytes(range(32))
EVENTS = 6
places = st.integers(0, EVENTS - 1)
few = settings(max_examples=25)


def append(chain, text="later"):
    with chain.appending() as batch:
        return batch.add("note", "ada", {"n": 1}, {"text": text})


@contextmanager
def filled():
    """A chain of EVENTS events, its file and its lines."""
    with tempfile.TemporaryDirectory() as folder:
        chain = Chain(Path(folder, "log"), SECRET, "test")
        with chain.appending() as batch:
            for number in range(EVENTS - 1):
                batch.add("note", "ada", {"n": number}, {"text": f"note {number} é"})
        path = chain.segments.path(1)
        yield chain, path, lines(path)


def assert_fault(chain, seq, problem=""):
    """It is named now, and still after the log has been written to."""
    fault = verify(chain).fault
    assert (fault.seq, problem in fault.problem) == (seq, True), fault
    append(chain)
    assert verify(chain).fault.seq == seq


@few
@given(text=st.text() | st.sampled_from([',"body":', "\n\r\u2028\x85\0", '"}', "\\"]))
def test_any_text_comes_back_equal(text):
    with filled() as (chain, _, _):
        with chain.appending() as batch:
            written = batch.add(text, text, {"link": text}, {"text": text})
        assert chain.event_on(chain.segments.line_at(batch.start)) == written
        assert verify(chain).fault is None


@settings(max_examples=100)
@given(place=places, at=st.integers(0, 10_000), cut=st.integers(0, 2), new=st.binary(max_size=2))
def test_any_edit_is_named(place, at, cut, new):
    with filled() as (chain, path, held):
        line = held[place].rstrip()
        at %= len(line)
        edited = line[:at] + new + line[at + cut :]
        assume(edited.strip() != line)
        rewrite([*held[:place], edited + b"\n", *held[place + 1 :]], path)
        fault = verify(chain).fault
        assert fault.seq == place + 1
        assert fault.where.startswith(f"{path}, line ")


@pytest.mark.parametrize(
    ("old", "new"), [(b'"agent":', b'"agent":"eve","agent":'), (b'"seq":3', b'"seq":3.0')]
)
def test_an_edit_that_parses_to_the_same_header_is_named(old, new):
    with filled() as (chain, path, held):
        held[2] = held[2].replace(old, new)
        rewrite(held, path)
        assert_fault(chain, 3, "edited")


@few
@given(removed=st.sets(places, min_size=1))
def test_any_removal_is_named(removed):
    with filled() as (chain, path, held):
        rewrite([line for place, line in enumerate(held) if place not in removed], path)
        assert_fault(chain, min(removed) + 1)


@few
@given(order=st.permutations(range(EVENTS)))
def test_any_reordering_is_named(order):
    moved = [place for place, was in enumerate(order) if place != was]
    assume(moved)
    with filled() as (chain, path, held):
        rewrite([held[place] for place in order], path)
        assert_fault(chain, moved[0] + 1)


@few
@given(source=places, after=places)
def test_any_duplication_is_named(source, after):
    assume(source <= after)
    with filled() as (chain, path, held):
        held.insert(after + 1, held[source])
        rewrite(held, path)
        assert_fault(chain, after + 2, "repeated")


@few
@given(cut=st.integers(2, 2400))
def test_any_cut_off_is_named(cut):
    with filled() as (chain, path, held):
        kept = b"".join(held)[:-cut]
        assume(not kept.endswith(b"}}"))  # that is a whole event, short of its newline
        path.write_bytes(kept)
        assert_fault(chain, kept.count(b"\n") + 1)


def test_a_citation_is_not_reused_after_a_cut_off():
    with filled() as (chain, path, held):
        rewrite(held[:-2], path)
        assert append(chain).seq == EVENTS + 1


def test_a_blank_body_needs_a_tombstone():
    with filled() as (chain, path, held):
        held[2] = blanked(held[2])
        rewrite(held, path)
        assert_fault(chain, 3, "without a tombstone")
        with chain.appending() as batch:
            batch.add("gone", "ada", {"erases": [json.loads(held[2])["id"]]}, {})
        assert verify(chain).fault is None


@pytest.mark.parametrize("other", ["secret", "log"])
def test_an_event_sealed_with_other_keys_is_named(other):
    with filled() as (chain, path, held):
        keys = Keys(bytes(32), chain.keys.log_id) if other == "secret" else Keys(SECRET, "other")
        before = chain.unseal(None, held[-2])
        _, held[-1] = seal(keys, before.tip, "forged", before.at, "note", "ada", {}, {})
        rewrite(held, path)
        assert_fault(chain, EVENTS, "MAC")


def test_an_event_of_another_log_is_named():
    with filled() as (chain, path, held), filled() as (_, _, theirs):
        held[3] = theirs[3]
        rewrite(held, path)
        assert_fault(chain, 4, "another log")


@pytest.mark.parametrize(
    "spoil",
    [
        Path.unlink,
        lambda head: head.write_bytes(head.read_bytes().replace(b'"seq": 6', b'"seq": 4')),
        lambda head: head.write_bytes(b""),
        lambda head: head.write_bytes(b"\xff[1]"),
    ],
    ids=["missing", "altered", "empty", "garbage"],
)
def test_a_lost_head_record_is_named_and_leaves_a_warning_for_good(spoil):
    with filled() as (chain, path, held):
        rewrite(held[:4], path)
        spoil(chain.head.path)
        chain = Chain(path.parent, SECRET, "test")
        assert "head record" in verify(chain).fault.problem
        append(chain)
        append(chain)
        (warning,) = verify(chain).warnings
        assert "made anew at event 5" in warning


def test_no_number_is_reused_when_the_head_record_is_lost_and_the_tail_is_out_of_order():
    with filled() as (chain, path, held):
        rewrite([*held, held[1]], path)
        chain.head.path.unlink()
        assert append(chain).seq == EVENTS + 2


def test_a_head_record_that_lags_is_no_fault():
    with filled() as (chain, _, _):
        older = chain.head.path.read_bytes()
        append(chain)
        chain.head.path.write_bytes(older)
        assert verify(chain).fault is None
        assert append(chain).seq == EVENTS + 2
