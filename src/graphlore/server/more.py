"""The text of the `more` tool: a list of the unlisted tools, and on request their arguments."""

from collections.abc import Iterable
from typing import Any

from graphlore.catalog import CATALOG
from graphlore.errors import InvalidInput
from graphlore.runtime.schema import input_schema
from graphlore.runtime.verb import Arguments, Verb

OFFERED = {name: verb for name, verb in CATALOG.verbs.items() if verb.reach != "local"}
UNLISTED = {name: verb for name, verb in OFFERED.items() if verb.reach == "more"}
GROUPS = list(dict.fromkeys(verb.group.name for verb in UNLISTED.values() if verb.group))

DESCRIPTION = (
    f"Calls other tools: {', '.join(f'{group}_*' for group in GROUPS)} and more. "
    "With no `tool`, lists them. `help`: a tool's or group's arguments."
)
_TYPES = {
    "array": "list",
    "integer": "int",
    "number": "number",
    "boolean": "bool",
    "object": "object",
}


def overview() -> str:
    lines = [f"{verb.name}: {verb.summary}" for verb in UNLISTED.values()]
    lines += [f"{verb.name}: {verb.more_help}" for verb in OFFERED.values() if verb.more_help]
    return "\n".join(lines)


def tools_called(argument: str, name: object) -> list[Verb[Any]]:
    """A tool, or the tools of a group. The command's spelling will do."""
    spelled = "_".join(name.lower().split()).rstrip("*_") if isinstance(name, str) else ""
    group = [verb for verb in OFFERED.values() if group_of(verb) == spelled]
    if found := [OFFERED[spelled]] if spelled in OFFERED else group:
        return found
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
