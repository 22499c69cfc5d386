"""The page of one memory, and what changes one: write, pin, correct, retract and forget."""

from typing import Any

from starlette.responses import Response

from graphlore.console.request import Visit
from graphlore.console.sign_in import Notice
from graphlore.errors import InvalidInput, NotFound

_ENDED = {"superseded", "retracted", "expired"}
_LISTED = 8  # of each sort that relied on it


def show(visit: Visit) -> Response:
    impact = None
    if visit.has_verb("impact"):  # first, so that it does not count this page's own `show`
        impact = visit.ask("impact", id=visit.parameter("id"), limit=_LISTED)
    memory = _memory(visit)
    holds = _ENDED.isdisjoint(memory["flags"])
    anchor = memory.get("anchor")
    # Away from the code, `show` has no anchor, but the place is still known.
    if holds and not anchor and visit.has_verb("anchored"):
        anchor = visit.ask("anchored", id=memory["id"])["entries"][0]["anchor"]
    in_force = (v for v in memory["history"] if not {*_ENDED, "future"}.intersection(v["flags"]))
    values = {"holds": holds, "latest": max(in_force, key=lambda v: v["at"], default=None)}
    return visit.page("memory.html", memory=memory, anchor=anchor, impact=impact, **values)


def blank(visit: Visit) -> Response:
    return visit.page("write.html", typed={"kind": visit.parameter("kind")})


def write(visit: Visit) -> Response:
    said = {name: visit.field(name) for name in ("text", "kind", "key", "tags")}
    about = list(filter(str.strip, (visit.field("about") or "").split(",")))
    try:
        new = visit.write("remember", about=about, pin=bool(visit.field("pin")), **said)
    except InvalidInput as error:  # what was typed is not lost
        return visit.page("write.html", 400, typed=visit.form, notice=Notice(str(error), "bad"))
    if new["cite"] is None:
        return visit.done("Kept here until the team's server is back.", visit.url("/write"))
    return visit.done(f"Remembered.{_masking_note(new)}", visit.url(f"/memories/{new['id']}"))


def pin(visit: Visit) -> Response:
    visit.write("pin", id=visit.parameter("id"))
    return visit.done("Pinned. It comes first in every brief.")


def unpin(visit: Visit) -> Response:
    visit.write("unpin", id=visit.parameter("id"))
    return visit.done("Unpinned.")


def confirm(visit: Visit) -> Response:
    visit.ask("confirm", id=visit.parameter("id"))
    return visit.done("Confirmed for the code as it is now.")


def retract(visit: Visit) -> Response:
    visit.write("retract", id=visit.parameter("id"), why=visit.field("why"))
    return visit.done("Retracted. It leaves answers, and stays in history.")


def correction(visit: Visit) -> Response:
    memory = _memory(visit)
    typed = {"text": memory["text"], "facts": _facts_of(memory)}
    return visit.page("correct.html", memory=memory, typed=typed)


def correct(visit: Visit) -> Response:
    old, text = _memory(visit), visit.field("text") or ""
    changes: dict[str, Any] = {"text": text, "always_wrong": bool(visit.field("always_wrong"))}
    if "has_facts" in visit.form and (facts := visit.field("facts") or "") != _facts_of(old):
        changes |= {"facts": list(filter(str.strip, facts.splitlines())), "drop_facts": not facts}
    try:
        new = visit.write("correct", id=old["id"], **changes)
    except InvalidInput as error:  # what was typed is not lost
        problem = Notice(str(error), "bad")
        return visit.page("correct.html", 400, memory=old, typed=visit.form, notice=problem)
    notice = f"Corrected. The earlier version stays in history.{_masking_note(new)}"
    return visit.done(notice, visit.url(f"/memories/{new['id']}"))


def preview(visit: Visit) -> Response:
    memory = _memory(visit)
    plan = visit.ask("forget", id=memory["id"], all_versions=True, preview=True)["preview"]
    return visit.page("forget.html", memory=memory, plan=plan)


def forget(visit: Visit) -> Response:
    id, all_versions = visit.parameter("id"), not visit.field("only_this_version")
    reply = visit.reply("forget", id=id, why=visit.field("why"), all_versions=all_versions)
    notice = Notice(reply.text, "bad" if reply.data.get("degraded") else "good")
    return visit.done(notice, visit.url("/"))


def _memory(visit: Visit) -> dict[str, Any]:
    shown = visit.ask("show", id=visit.parameter("id"))
    if "cite" not in shown:  # an entity
        raise NotFound(f"no memory has the id {visit.parameter('id')!r}")
    return shown


def _facts_of(memory: dict[str, Any]) -> str:
    return "\n".join(map(", ".join, memory["facts"]))


def _masking_note(written: dict[str, Any]) -> str:
    return " What looked like a secret was masked." if written.get("redacted") else ""
