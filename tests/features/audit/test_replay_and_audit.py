"""Replay, audit, log and diff."""

import csv
import json
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest

import graphlore
from graphlore import InvalidInput
from graphlore.log import segments
from graphlore.log.event import blanked
from tests import disk

HOSTILE = '=HYPERLINK("x")</div><script>alert(1)</script><img src=x>\n{{ 7 * 7 }} Đường'


def states(replayed):
    return [(step["seq"], step["state"]) for step in replayed["steps"]]


def every_page(memory, **asked):
    steps, after = [], None
    while True:
        page = memory.replay(after=after, **asked)
        steps += page["steps"]
        if not (after := page["next"]):
            return steps


def test_a_session_is_told_in_order(lore, agent, later):
    known = lore.remember("The build needs Java 21", kind="decision")["id"]
    agent.start()
    agent.prompt("Make the build pass again")
    later.prompt("Something else entirely")
    agent.fails("make", "error: no compiler")
    agent.edit("Makefile")
    agent.passes("make")
    agent.stop("It passes now")
    steps = lore.replay("first")["steps"]
    assert steps[0]["what"] == "read" and steps[0]["memories"] == [known]
    assert [(s["what"], s["outcome"]) for s in steps if s["what"] != "read"] == [
        ("prompt", None),
        ("tool call", "failed (exit 1)"),
        ("tool call", "passed"),
        ("wrote", None),
        ("tool call", "passed"),
        ("answer", None),
        ("wrote", None),  # the episode
    ]
    lore.forget(session="first")
    after = lore.replay("first")
    assert {step["state"] for step in after["steps"]} == {"verified"}
    assert sum(step["erased"] for step in after["steps"]) == 7
    assert "(erased)" in lore.replay("first", format="text")


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        (lambda x: [*x[:2], x[2].replace(b"Note", b"Evil"), *x[3:]], [(3, "tampered")]),
        (
            lambda x: [*x[:2], x[2].replace(b'"session":"', b'"session":"0'), *x[3:]],
            [(3, "tampered")],
        ),
        (lambda x: [*x[:2], blanked(x[2]), *x[3:]], [(3, "tampered")]),
        (lambda x: [*x[:2], *x[3:]], [(3, "gap")]),
        (lambda x: x[:-1], [(5, "gap")]),
        (lambda x: [*x[:2], x[3], x[2], x[4]], [(3, "gap"), (3, "tampered")]),
        (lambda x: [line.replace(b"\n", b"\r\n\n") for line in x], []),
    ],
)
def test_each_fault_is_marked_and_the_rest_still_verifies(lore, change, faults):
    for number in range(4):
        lore.remember(f"Note {number}", session="s")
    disk.rewrite(change(disk.lines()))
    replayed = lore.replay("s")
    assert sorted(each for each in states(replayed) if each[1] != "verified") == faults
    assert replayed["counts"]["verified"] >= 3 and "Evil" not in str(replayed)


def test_pages_ranges_and_segments_lose_no_step(lore, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 1500)
    for number in range(12):
        lore.remember(f"Note {number}", session=f"s{number // 4}")
        lore.recall("note")
    whole = lore.replay()["steps"]
    assert [step["what"] for step in whole] == ["wrote", "read"] * 12
    assert sorted(every_page(lore, limit=5), key=lambda step: step["at"]) == whole
    assert states(lore.replay("s1")) == [(seq, "verified") for seq in range(6, 10)]
    within = [s for s in lore.replay(first=4, last=8)["steps"] if s["chain"] == "log"]
    assert [step["seq"] for step in within] == [4, 5, 6, 7, 8]
    assert lore.replay(since="1h")["steps"] == whole and not lore.replay(until="1h")["steps"]
    for bad in ({"after": "banana"}, {"since": "banana"}, {"since": "1h", "until": "2h"}):
        with pytest.raises(InvalidInput, match=next(iter(bad))):
            lore.replay(**bad)


def test_reports_keep_text_as_text_and_leave_out_what_is_private(lore, tmp_path):
    lore.remember(HOSTILE)
    with graphlore.open(agent="bob") as bob:
        secret = bob.remember("Bob's zqprivate note", private=True)["id"]
        bob.recall("zqprivate")
        bob.retract(secret, "zqprivate was wrong")
        bob.remember("Bob's shared note")
    told = [str(lore.replay()), str(lore.log()), str(lore.diff("1h"))]
    for ending in ("html", "json", "csv"):
        assert lore.audit(tmp_path / f"report.{ending}")["ok"]
        told.append((tmp_path / f"report.{ending}").read_text("utf-8-sig"))
    assert all("shared note" in t and "zqprivate" not in t and secret not in t for t in told)

    page, tags, words = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    page.handle_data = words.append
    page.feed(told[3])
    assert HOSTILE in words and not {"script", "img", "link", "src", "href"} & set(tags)
    assert json.loads(told[4])["steps"][0]["text"] == HOSTILE
    assert next(csv.DictReader(told[5].splitlines(keepends=True)))["text"] == f"'{HOSTILE}"
    assert list(lore.audit(tmp_path / "bob.json", agent="bob")["agents"]) == ["bob"]
    for name, refusal in (("bob.json", "exists"), ("report.pdf", "should end in")):
        with pytest.raises(InvalidInput, match=refusal):
            lore.audit(tmp_path / name)

    disk.replace(b"zqprivate note", b"zqprivate nose")
    assert not lore.audit(tmp_path / "damaged.html")["ok"]
    damaged = (tmp_path / "damaged.html").read_text("utf-8")
    assert "its body was edited" in damaged and secret not in damaged


def test_log_and_diff_tell_what_was_gained_and_lost(lore):
    old = lore.remember("Port 80", key="port")["id"]
    wrong, secret = (lore.remember(text)["id"] for text in ("Wrong", "Secret"))
    lore.remember("Stays")
    then = datetime.now(UTC)
    new = lore.remember("Port 443", key="port")["id"]
    between = datetime.now(UTC)
    lore.retract(wrong, "it was")
    lore.forget(secret)
    lore.retract(lore.remember("Came and went")["id"])

    found = lore.diff(then)
    assert [each["id"] for each in found["gained"]] == [new]
    lost = {each["id"]: (each["why"], each["text"]) for each in found["lost"]}
    assert lost == {
        old: ("superseded", "Port 80"),
        wrong: ("retracted", "Wrong"),
        secret: ("forgotten", "(forgotten)"),
    }
    assert lore.diff(then, between)["counts"] == {"gained": 1, "lost": 1}
    assert "Gained 1, and lost 3." in lore.diff(then, limit=1, format="text")
    changes = [each["change"] for each in lore.log(since=then)["changes"]]
    assert changes == ["retracted", "added", "forgotten", "retracted", "added"]
    assert lore.log(limit=1)["more"] and f"replaces {old}" in lore.log(format="text")
