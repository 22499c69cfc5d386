"""A verb's arguments as a short JSON Schema: a model pays for each token in every session."""

from typing import Any

from graphlore.runtime.verb import Arguments, Verb

_KEPT = ("type", "items", "enum", "description")
# Marks an argument that the default tool listing leaves out. The tool takes it all the same.
UNLISTED: dict[str, Any] = {"unlisted": True}


def input_schema(verb: Verb[Any], *, short: bool = False) -> dict[str, Any]:
    full = verb.arguments.model_json_schema()
    own_first = sorted(full["properties"], key=lambda name: name in Arguments.model_fields)
    properties = {name: _terse(full["properties"][name]) for name in own_first}
    if short:
        properties = {
            n: p for n, p in properties.items() if "unlisted" not in full["properties"][n]
        }
    required = {"required": full["required"]} if "required" in full else {}
    return {"type": "object", "properties": properties, **required}


def _terse(schema: dict[str, Any]) -> dict[str, Any]:
    without_null: dict[str, Any] = next(
        (s for s in schema.get("anyOf", ()) if s.get("type") != "null"), {}
    )
    merged = without_null | schema
    return {name: merged[name] for name in _KEPT if name in merged}
