"""A verb's arguments as a command's. Values stay text: the verb's model converts them, and names
what is wrong in the same words at every entry point."""

from typing import Any

import click
from pydantic.fields import FieldInfo

from graphlore.runtime.schema import input_schema
from graphlore.runtime.verb import Verb
from graphlore.util.validation import holds_a_path

_METAVARS = {"integer": "N", "number": "N", "object": "JSON"}
_PATH_ARGUMENTS = ("path", "files", "template")  # though their type is text
# For what a verb leaves undescribed, since a model would pay for the words in every session.
_USUAL_HELP = {
    "about": "Files, symbols or topics",
    "cues": 'The setting, such as {"branch": "main"}',
    "details": "What its holder should know",
    "explain": "Say why each hit ranked",
    "importance": "From 0 to 1",
    "kind": "Only this kind, such as decision",
    "limit": "The most to show",
    "max_tokens": "A budget for the whole reply",
    "meta": "Data of your own, which `show` returns",
    "now": "The time from which age and expiry are judged",
    "project": "By default, that of this repository",
    "session": "A session's id",
    "since": "From this date or time, or this long ago, such as 7d",
    "speaker": "Who said it",
    "tags": "Labels by which `recall` can filter",
    "until": "Up to this date or time",
    "why": "The reason",
}


class _SuggestedChoice(click.Choice):  # type: ignore[type-arg]
    """Shown and completed, but left to the verb to check."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value


def parameters_of(verb: Verb[Any]) -> list[click.Parameter]:
    schemas, fields = input_schema(verb)["properties"], verb.arguments.model_fields
    options = [name for name in schemas if name not in (*verb.positional, "format")]
    return [
        *(_argument(name, schemas[name], fields[name]) for name in verb.positional),
        *(_option(name, schemas[name], fields[name]) for name in options),
    ]


def _argument(name: str, schema: dict[str, Any], field: FieldInfo) -> click.Argument:
    return click.Argument(
        [name],
        required=field.is_required(),
        type=_type(name, schema, field),
        nargs=-1 if schema.get("type") == "array" else 1,
    )


def _option(name: str, schema: dict[str, Any], field: FieldInfo) -> click.Option:
    flag, kind = name.replace("_", "-"), schema.get("type", "")
    help = schema.get("description") or _USUAL_HELP.get(name, "")
    if kind == "boolean":
        negation = f"/--no-{flag}" if field.default else ""
        return click.Option([f"--{flag}{negation}"], is_flag=True, default=None, help=help)
    if kind == "array":
        help = f"{help}; may be repeated" if help else "May be repeated"
    if field.is_required():
        help += "  [required]"
    elif field.default and isinstance(field.default, str | int | float):
        help += f"  [default: {field.default}]"
    return click.Option(
        [f"--{flag}"],
        multiple=kind == "array",
        type=_type(name, schema, field),
        metavar=_METAVARS.get(kind),
        help=help.strip(),
    )


def _type(name: str, schema: dict[str, Any], field: FieldInfo) -> Any:
    if choices := schema.get("items", schema).get("enum"):
        return _SuggestedChoice(choices)
    is_path = name in _PATH_ARGUMENTS or holds_a_path(field.annotation)
    return click.Path(readable=False) if is_path else None
