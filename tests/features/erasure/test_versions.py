"""A forgotten memory's other versions are named, and go on request."""

from tests.disk import texts
from tests.features.erasure.test_forget import CANARY
from tests.features.erasure.test_forget_all import traces


def test_the_versions_that_remain_are_named_and_all_versions_erases_them(home, memory):
    first = memory.remember(f"The {CANARY} PIN is 7780")["id"]
    second = memory.remember(f"The {CANARY} PIN is 7781", supersedes=[first], key="pin")["id"]
    third = memory.remember(f"The {CANARY} PIN is 7782", key="pin")["id"]
    memory.remember("The walrus has no PIN")
    others = sorted([first, second])

    assert memory.forget(third, preview=True)["preview"]["versions"] == others
    assert memory.forget(third)["receipt"]["versions"] == others
    said = memory.forget(third, format="text")
    assert "--all-versions" in said and first in said and second in said

    receipt = memory.forget(third, all_versions=True)["receipt"]
    assert receipt["versions"] == [] and set(others) <= set(receipt["events"])
    assert texts(memory.recall("PIN", history=True)) == ["The walrus has no PIN"]
    assert traces(home) == [] and memory.verify()["ok"]


def test_an_entity_names_the_versions_that_do_not_mention_it(lore):
    old = lore.remember("She lives at 4 Mill Lane", key="address")["id"]
    lore.remember("Ann lives at 9 Bridge Row", key="address")
    assert lore.forget(entity="Ann", preview=True)["preview"]["versions"] == [old]
    assert old in lore.forget(entity="Ann", all_versions=True)["receipt"]["events"]
