"""The brief's lines on what the project is, and how to build and test it."""

from collections import Counter
from contextlib import suppress
from itertools import groupby
from typing import Any

from graphlore.errors import GraphloreError
from graphlore.features.memory.brief_parts import Briefing, BriefPart, Line
from graphlore.features.overview import documents
from graphlore.features.overview.commands import (
    PURPOSES,
    by_purpose,
    commands_in,
    plain_command,
    purpose_of,
)
from graphlore.features.overview.manifests import Manifests
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.runtime.extension import Proceed
from graphlore.text.sentences import sentences
from graphlore.text.tokens import clip, count_tokens

_ABOUT_TOKENS = 45
_EPISODES = 20


def enclose_manifests(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Read the manifests beside the agent. They say nothing of another project."""
    workspace = call.workspace
    if workspace.settings.overview and call.project_name in (None, workspace.default_project):
        with suppress(GraphloreError, OSError):
            manifests = Manifests(checkout_of(call))
            call.enclosed["description"] = clip(manifests.description(), _ABOUT_TOKENS)
            call.enclosed["commands"] = "\n".join(manifests.commands())
    return proceed(arguments)


def _about(briefing: Briefing) -> list[Line]:
    call = briefing.call
    if not call.project.settings.overview:
        return []
    with call.project.journal.reading() as db:
        ids = documents.describing(db, call.agent)
    for hit in briefing.read(ids, most=1):
        return [hit.cut_to(_opening(documents.description(hit.memory)))]
    described = str(call.enclosed.get("description", ""))
    return [f"About: {_opening(described)}"] if described else []


def _opening(text: str) -> str:
    """As many whole sentences as fit, or the start of the first."""
    said, *others = sentences(text)
    while others and count_tokens(f"{said} {others[0]}") <= _ABOUT_TOKENS:
        said += f" {others.pop(0)}"
    return clip(said, _ABOUT_TOKENS)


def _written_commands(briefing: Briefing) -> dict[str, str]:
    """For each purpose, the command of the first document that has one, or else a manifest's."""
    call = briefing.call
    with call.project.journal.reading() as db:
        ids = documents.with_commands(db, call.agent)
    found: dict[str, str] = {}
    for _, hits in groupby(briefing.read(ids), lambda hit: hit.memory.body["found_in"]["path"]):
        found = by_purpose(each for hit in hits for each in commands_in(hit.text)) | found
    for command in commands_in(str(call.enclosed.get("commands", ""))):
        found.setdefault(purpose_of(command) or "", command)
    return found


def _commands(briefing: Briefing) -> list[Line]:
    found = _written_commands(briefing) if briefing.call.project.settings.overview else {}
    listed = "; ".join(f"{purpose} `{found[purpose]}`" for purpose in PURPOSES if purpose in found)
    return [f"Commands: {listed}"] if listed else []


def _verifying_commands(briefing: Briefing) -> list[Line]:
    """What verified recent episodes, for the purposes that no document or manifest covers."""
    if not briefing.call.project.settings.overview:
        return []
    metas = (hit.memory.body.get("meta", {}) for hit in briefing.latest("episode", _EPISODES))
    used = Counter(filter(None, (plain_command(str(meta.get("verified_by"))) for meta in metas)))
    found: dict[str | None, str] = {}
    for command, _ in used.most_common():
        found.setdefault(purpose_of(command), command)
    written = _written_commands(briefing) if found else {}
    listed = ", ".join(f"`{each}`" for purpose, each in found.items() if purpose not in written)
    return [f"Recent work was verified by {listed}"] if listed else []


PARTS = [
    BriefPart(20, _about, is_stable=True),
    BriefPart(30, _commands, is_stable=True),
    BriefPart(50, _verifying_commands),
]
