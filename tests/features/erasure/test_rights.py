"""A `write` key erases only what its own user wrote."""

import pytest

from graphlore import Forbidden
from tests.disk import texts
from tests.features.erasure.test_forget import CANARY
from tests.features.erasure.test_forget_all import traces


def test_a_writer_erases_only_its_own_and_an_admin_anyones(server):
    with (
        server.open(server.key("ann"), agent="codex") as ann,
        server.open(server.key("anna")) as anna,
        server.open(server.key("lead", "admin")) as lead,
    ):
        theirs = anna.remember(f"The {CANARY} sleeps", session="s", key="state")["id"]
        task = anna.task_add(f"Feed the {CANARY}")["id"]
        for id in (theirs, task):
            for preview in (True, False):
                with pytest.raises(Forbidden, match="only an admin key"):
                    ann.forget(id, preview=preview)
        for by in ({"entity": CANARY}, {"session": "s"}, {"all_versions": True}):
            own = ann.remember(f"The {CANARY} sings {len(str(by))}", session="s", key="state")["id"]
            receipt = ann.forget(**by | ({"id": own} if "all_versions" in by else {}))["receipt"]
            assert receipt["events"] == [own] and theirs in str(receipt["kept"])
        assert texts(anna.recall(CANARY, history=True)) == [f"The {CANARY} sleeps"]
        ann.retract(theirs, "It is awake")
        lead.forget(entity=CANARY)
        assert traces(server.home) == []


def test_a_repeat_or_a_promotion_is_no_way_to_erase_anothers(server):
    with server.open(server.key("ann")) as ann, server.open(server.key("bob")) as bob:
        theirs = bob.remember("The walrus sleeps on the ice")["id"]
        ann.forget(ann.remember("The walrus sleeps on the ice")["id"])
        assert bob.show(theirs)["text"] == "The walrus sleeps on the ice"

        finding = bob.finding_report("The narwhal sings")["id"]
        ann.finding_accept(finding)
        promoted = ann.finding_promote(finding)["memory"]
        assert finding not in ann.forget(promoted)["receipt"]["events"]
        assert finding in bob.forget(entity="narwhal", preview=True)["preview"]["events"]

        own = ann.remember(f"The {CANARY} sings")["id"]
        bob.retract(own, f"No {CANARY} sings")  # a remark on a memory goes with it
        ann.forget(own)
        assert traces(server.home) == []
