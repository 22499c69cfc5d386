"""Today's public surface, read from the running code and from what the tour was answered."""

import asyncio
import re
import socket
from collections import defaultdict
from unittest.mock import patch

import click
import uvicorn

from graphlore.catalog import CATALOG
from graphlore.console.pages import PAGES
from graphlore.projection.changes import KNOWN_TYPES
from graphlore.remote.caller import RIGHTS
from graphlore.server import http
from graphlore.server.shared import Shared
from graphlore.server.tools import build_server
from graphlore.settings import Settings
from tools import ROOT, inspection
from tools.surface import python_api

_LIMIT = re.compile("(exclusive)?(min|max)(imum|length|items)", re.IGNORECASE)
_ID = re.compile("[a-hjkmnp-tv-z][0-9a-hjkmnp-tv-z]{11}")
_OPEN_ENDED = ("meta", "explain", "why", "audit: agents")  # the caller's names, and diagnostics
_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object"}


def read(stage):
    workspace = stage.memory().workspace
    parts = [
        *(of_verb(verb) for verb in CATALOG.verbs.values()),
        of_fields("setting", Settings),
        of_commands(),
        of_tools(workspace),
        of_routes(workspace),
        of_metrics(),
        of_results(stage.results),
        of_events(stage.events()),
        python_api.read(),
    ]
    return {name: traits for part in parts for name, traits in part}


def is_nested(name):
    """Whether it is a field inside another field of a result, such as `hits[].cite`."""
    return name.startswith("result ") and "." in name


def documented(surface, promised):
    """Leave out a nested field of a result, unless the manual names it or it is promised."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    code = re.findall(
        r"(?s)```.*?```|`[^`]+`", "\n".join(page.read_text("utf-8") for page in pages)
    )
    words = set(re.findall(r"\w+", " ".join(code)))
    return {
        name: traits
        for name, traits in surface.items()
        if name in promised
        or not is_nested(name)
        or words.issuperset(re.findall(r"\w+", name.partition(": ")[2]))
    }


def event_types():
    """Those of the activity chain are declared nowhere."""
    return KNOWN_TYPES.union(CATALOG.events)


def of_verb(verb):
    fields = inspection.fields(verb.arguments)
    traits = {
        "positional": list(verb.positional),
        "requires": sorted(name for name, field in fields.items() if field.is_required),
        "served for": list(RIGHTS[RIGHTS.index(verb.right) :] if verb.is_served else ()),
    }
    yield f"verb {verb.name}", traits
    yield from of_fields(f"verb {verb.name} argument", verb.arguments)


def of_fields(prefix, model):
    for name, field in inspection.fields(model).items():
        limits = {k: v for type in field.types for k, v in type.items() if _LIMIT.fullmatch(k)}
        default = {} if field.is_required else {"default": field.default}
        yield f"{prefix} {name}", {"accepts": _accepted(field.types), "limits": limits} | default


def _accepted(types):
    def forms(type):
        if "items" in type:
            return [f"list of {form}" for form in _accepted(type["items"])]
        return [f"={value}" for value in type.get("enum", ())] or [type.get("type", "anything")]

    return sorted({form for type in types for form in forms(type)})


def of_commands():
    for words, command in inspection.commands().items():
        arguments = [each for each in command.parameters if isinstance(each, click.Argument)]
        options = [each for each in command.parameters if each not in arguments]
        plain = str | int | float
        traits = {
            "positional": [each.name + "..." * (each.nargs == -1) for each in arguments],
            "requires": sorted(each.name for each in command.parameters if each.required),
            "flags": sorted(form for option in options for form in _spellings(option)),
            "defaults": {
                each.opts[0]: each.default
                for each in options
                if each.default and isinstance(each.default, plain)
            },
        }
        yield f"command graphlore {words}".strip(), traits


def _spellings(option):
    # A verb's command only suggests its choices, with a subclass, and leaves them to the verb.
    values = option.type.choices if type(option.type) is click.Choice else ["VALUE"]
    for flag in (*option.opts, *option.secondary_opts):
        yield from [flag] if option.is_flag else (f"{flag} {value}" for value in values)
        yield from [f"{flag} repeated"] * option.multiple


def of_tools(workspace):
    for listing in ("default", "full"):
        server = build_server(workspace, list_all=listing == "full")
        for tool in asyncio.run(server.list_tools()):
            traits = {
                "arguments": sorted(tool.parameters["properties"]),
                "requires": sorted(tool.parameters.get("required", ())),
            }
            yield f"tool {tool.name} in the {listing} listing", traits


def of_routes(workspace):
    """Of the service that `serve --http` puts the console beside, and the console's pages."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        patch.object(uvicorn.Server, "run"),
        patch.object(http, "with_console") as with_console,
        inspection.recorder_restored(),
    ):
        shared = Shared.create(workspace.settings, "", needs_key=True)
        http.serve_http(build_server(workspace, over_http=True), workspace, listener, None, shared)
    yield from _routes_under(with_console.call_args.args[0], "")
    yield from ((f"route GET {path}", {}) for path in PAGES)


def _routes_under(app, prefix):
    for route in app.routes:
        if hasattr(route, "routes"):
            yield from _routes_under(route, prefix + route.path)
        else:
            yield from ((f"route {method} {prefix}{route.path}", {}) for method in route.methods)


def of_metrics():
    for name, metric in inspection.metrics().items():
        labels = [f"{label}={value}" for label, values in metric.labels.items() for value in values]
        yield f"metric {name}", {"type": [metric.type], "labels": labels}


def of_results(results):
    types = defaultdict(set)

    def note(path, value):
        if isinstance(value, list | tuple):
            types[path].add("array")
            for item in value:
                if isinstance(item, dict):
                    note_fields(f"{path}[].", item)
        else:
            types[path].update(
                name for type, name in _JSON_TYPES.items() if type is value.__class__
            )
            if isinstance(value, dict) and not path.endswith(_OPEN_ENDED):
                note_fields(f"{path}.", value)

    def note_fields(prefix, fields):
        for name, value in fields.items():
            note(prefix + ("ID" if _ID.fullmatch(name) else name), value)

    for verb, replies in results.items():
        for reply in replies:
            note_fields(f"result {verb}: ", reply)
    return [(path, {"types": sorted(found)}) for path, found in types.items()]


def of_events(events):
    for type in event_types() | {event["type"] for event in events}:
        own = [event for event in events if event["type"] == type]
        parts = ("links", "body")
        yield f"event {type}", {p: sorted({name for e in own for name in e[p]}) for p in parts}
