"""An entity is erased however it is spelled, or else the receipt names what still holds it."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.features.erasure.mentions import Mention
from tests import disk
from tests.disk import texts
from tests.features.erasure.test_forget import CANARY
from tests.features.erasure.test_forget_all import traces


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Ann Lee", r'{"out": "done\nAnn Lee"}'),
        ("Ann Lee", r'"{\"out\": \"done\\tAnn\\nLee\"}"'),
        ("Ann Lee", "?to=Ann%20Lee"),
        ("Ann Lee", "?q=name%3DAnn+Lee"),
        ("Ann Lee", "next=%252Fto%252FAnn%2520Lee"),
        ("Ann Lee", "<td>Ann&nbsp;Lee</td>"),
        ("ann@example.com", "user=ann%40example.com"),
        ("O'Neil", "O&#39;Neil"),
        ("José", r"Jos\u00e9"),
        ("José", r'"Jos\303\251.txt"'),
        ("hunter2", r"\u001b[31mhunter2\u001b[0m"),
        ("hunter2", r"\033[1mhunter2"),
        ("hunter2", "sshpass -phunter2 ssh host"),
    ],
)
def test_a_name_is_found_behind_escapes_and_flags(name, text):
    mention = Mention(name)
    assert mention.is_in(text) and mention.clue.search(json.dumps(text).encode())


@given(st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=20), st.text())
def test_any_name_is_found_in_json_and_in_a_url(name, noise):
    assert Mention(name).is_in([noise, json.dumps(f"line\n{name}")])
    assert Mention(name).is_in(quote(f"a={name}&"))


def test_what_may_only_seem_to_name_it_stays_and_is_named(memory):
    encoded = [
        base64.b64encode(f"{user}:Ann Lee!".encode()).decode() for user in ("a", "ab", "abc")
    ]
    unsure = [memory.remember(f"See {x}")["id"] for x in ("getAnnLee()", "ann_lee.py", *encoded)]
    sure = memory.remember(r"It printed done\nAnn%20Lee")["id"]
    assert memory.forget(entity="Ann Lee")["receipt"]["events"] == [sure]
    said = memory.forget(entity="Ann Lee", format="text")
    assert said.startswith("Nothing was erased.") and all(id in said for id in unsure)


def test_a_number_in_meta_is_found(lore):
    id = lore.remember("Call back", meta={"phone": 5550123})["id"]
    assert lore.forget(entity="5550123")["receipt"]["events"] == [id]


FLIPS = {
    "in its words": (b"sings", 0, 1),
    "in its header": (b'"agent"', 2, 1),
    "in its id": (b'"id":"', 8, 1),
    "in the mark of its body": (b',"body":', 3, 1),
    "that splits the line": (b"*", 0, 0x20),
    "that joins two lines": (b"\n", 0, 1),
}


@pytest.mark.parametrize("flip", FLIPS)
@pytest.mark.parametrize("by", ["entity", "id", "entity, after a repair"])
def test_a_line_with_a_flipped_bit_is_erased(home, memory, store, flip, by):
    id = memory.remember(f"The {CANARY} * sings like a {CANARY}")["id"]
    memory.remember("The walrus sings")
    lines, (near, offset, bit) = disk.lines(), FLIPS[flip]
    line = bytearray(lines[1])
    line[line.index(near) + offset] ^= bit
    disk.rewrite([lines[0], line, *lines[2:]])
    if "repair" in by:
        memory.verify(repair=True)
    memory.forget(**{"id": id} if by == "id" else {"entity": CANARY})
    assert traces(home) == []
    assert texts(memory.recall("sings", history=True)) == ["The walrus sings"]
    assert memory.verify(repair=True)["ok"] and traces(home) == []


def test_a_damaged_line_that_may_hold_the_name_is_named(home, lore):
    lore.remember(f"The {CANARY} sings")
    disk.replace(CANARY.encode(), b"zqcanasy")
    assert "verify --repair" in lore.forget(entity=CANARY, format="text")


def test_a_name_in_a_torn_line_alone_is_erased(home, lore):
    lore.remember("The walrus sings")
    disk.rewrite([*disk.lines(), f'{{"v":1,"seq":3,"body":{{"text":"The {CANARY}'.encode()])
    assert lore.forget(entity=CANARY)["receipt"]["files"] and traces(home) == []


@pytest.mark.parametrize(
    "command",
    [
        "VAR=x graphlore forget --entity {}",
        "cd shop\nsudo -u ann env A=1 /opt/bin/graphlore forget --entity {}",
        "bash -c 'uvx graphlore@latest forget --entity {}'",
        f"echo {'x' * 2000} && graphlore forget --entity {{}}",
        "python -c \"import graphlore; graphlore.open().forget(entity='{}')\"",
    ],
    ids=["variable", "sudo", "uvx", "long", "python"],
)
def test_the_hook_does_not_record_the_name_again(home, lore, agent, command):
    agent.passes(command.format(CANARY), f"[k3v9x2m1p8qa note] The {CANARY} sings")
    assert lore.calls()["calls"] and traces(home) == []


def test_a_memory_whose_kind_is_the_name_is_named(home):
    with graphlore.open() as memory:
        id = memory.remember("Pays late", kind=CANARY)["id"]
        said = memory.forget(entity=CANARY, format="text")
        assert id in said and "Nothing that is kept" not in said
