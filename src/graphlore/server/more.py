"""The text of the `more` tool: a list of the unlisted tools, and on request their arguments."""

from collections.abc import Iterable
from typing import Any

from graphlore.catalog import CATALOG
from graphlore.errors import InvalidInput
from graphlore.runtime.schema import input_schema
from graphlore.runtime.verb import Arguments, Verb

OFFERED = {name: verb for name, verb in CATALOG.verbs.items() if verb.reach != "local"}
UNLISTED = {name: verb for name, verb in OFFERED.items() if verb.reach == "more"}

DESCRIPTION = (
    "Calls other tools: why code is there, outlines, earlier output, feedback, audit, missions. "
    "With no `tool`, lists them. `help`: a tool's or group's arguments."
)
# What each section of the verbs is for, the everyday ones first. Any other follows these.
_NEEDS = {
    "Read": "Look something up",
    "Code": "Work with the code",
    "Write": "Keep memory right",
    "In and out": "Share",
    "Audit": "See what happened",
    "Upkeep": "Check on Graphlore",
}
_FOLDED = {"Missions": "Split work among several agents"}  # listed only on request
_TYPES = {
    "array": "list",
    "integer": "int",
    "number": "number",
    "boolean": "bool",
    "object": "object",
}


def overview() -> str:
    """The tools by need, a line each. A folded section takes one line in all."""
    sections = dict.fromkeys([*_NEEDS, *(verb.section for verb in UNLISTED.values())])
    parts = [_listed(section) for section in sections if section not in _FOLDED]
    for section, need in _FOLDED.items():
        verbs = _verbs_in(section)
        names = dict.fromkeys(f"{v.group.name}_*" if v.group else v.name for v in verbs)
        hint = f'`help: "{section.lower()}"` lists these {len(verbs)}.'
        parts += [f"## {need}\n{', '.join(names)}. {hint}"] if verbs else []
    return "\n".join(filter(None, parts))


def section_called(name: object) -> str | None:
    """The lines of a folded section, if that is what is asked for."""
    asked = name.strip().capitalize() if isinstance(name, str) else ""
    return _listed(asked) if asked in _FOLDED else None


def _verbs_in(section: str) -> list[Verb[Any]]:
    """Its unlisted tools, and the listed ones that have more to them than the listing says."""
    verbs = [*UNLISTED.values(), *(verb for verb in OFFERED.values() if verb.more_help)]
    return [verb for verb in verbs if verb.section == section]


def _listed(section: str) -> str:
    lines = [f"{verb.name}: {verb.more_help or verb.summary}" for verb in _verbs_in(section)]
    heading = f"## {(_NEEDS | _FOLDED).get(section, section)}"
    return "\n".join([heading, *lines]) if lines else ""


def tools_called(argument: str, name: object) -> list[Verb[Any]]:
    """A tool, or the tools of a group. The command's spelling will do."""
    spelled = "_".join(name.lower().split()).rstrip("*_") if isinstance(name, str) else ""
    group = [verb for verb in OFFERED.values() if group_of(verb) == spelled]
    if found := [OFFERED[spelled]] if spelled in OFFERED else group:
        return found
    if spelled in CATALOG.verbs:
        raise InvalidInput(f"{argument}: {spelled} is a command for the user to run, not a tool")
    similar = [
        known for known, verb in UNLISTED.items() if group_of(verb) == spelled.partition("_")[0]
    ]
    raise InvalidInput(
        f"{argument}: there is no such tool; there are {', '.join(similar or UNLISTED)}"
    )


def described(verbs: Iterable[Verb[Any]]) -> str:
    """An argument that several share is explained once."""
    explained: set[tuple[str, str]] = set()
    lines = [f"{signature(verb, explained)}\n  {verb.description}" for verb in verbs]
    return "\n".join([*lines, "? marks what is optional. All take project and format."])


def signature(verb: Verb[Any], explained: set[tuple[str, str]]) -> str:
    schema, arguments = input_schema(verb), []
    own = [name for name in schema["properties"] if name not in Arguments.model_fields]
    for name in sorted(own, key=lambda name: (name not in verb.positional, name == "agent")):
        said = schema["properties"][name]
        meaning = said.get("description") or "|".join(map(str, said.get("enum", ())))
        notes = [_TYPES.get(said.get("type")), None if (name, meaning) in explained else meaning]
        explained.add((name, meaning))
        told = ": ".join(filter(None, notes))
        optional = "" if name in schema.get("required", ()) else "?"
        arguments.append(f"{name}{optional} ({told})" if told else f"{name}{optional}")
    return f"{verb.name}: {', '.join(arguments) or 'no arguments'}"


def group_of(verb: Verb[Any]) -> str | None:
    return verb.group.name if verb.group else None
