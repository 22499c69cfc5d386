"""Write docs/verbs.md, docs/settings.md and docs/metrics.md from the code: `make docs`."""

import ast
import inspect
import json
import re
import tomllib
from collections import defaultdict
from datetime import timedelta
from functools import cache
from itertools import pairwise

import click
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from graphlore.catalog import CATALOG
from graphlore.runtime.verb import Arguments
from graphlore.settings import Settings
from tools import ROOT, inspection
from tools.surface import snapshot

DOCS = ROOT / "docs"
NOTES = tomllib.loads((ROOT / "tools/pages/notes.toml").read_text("utf-8"))

_TYPES = {"string": "text", "boolean": "true or false", "object": "JSON object"}
_REACH = {"listed": "An MCP tool", "more": "Over MCP through `more`", "local": "Not over MCP"}


def pages():
    """Each page's path, and what it should hold."""
    templates = Environment(
        loader=FileSystemLoader(ROOT / "tools/pages"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["row"] = _row
    commands = inspection.commands()
    verbs = [
        _verb(verb, commands.pop(inspection.command_of(verb))) for verb in CATALOG.verbs.values()
    ]
    contents = {
        "verbs.md": {"verbs": verbs, "commands": _other_commands(commands)},
        "settings.md": {"settings": list(_settings())},
        "metrics.md": {"metrics": list(_metrics())},
    }
    return {
        DOCS / name: templates.get_template(f"{name}.jinja").render(content)
        for name, content in contents.items()
    }


def _verb(verb, command):
    page = NOTES["pages"].get(verb.name) or NOTES["pages"].get(verb.group and verb.group.name)
    facts = [f"{_REACH[verb.reach]}."]
    facts += [f"On a team server it needs the right `{verb.right}`."] * verb.is_served
    return {
        "name": verb.name,
        "group": verb.group.name if verb.group else "",
        "usage": _usage(inspection.command_of(verb), command),
        "description": verb.description,
        "facts": " ".join([*facts, _linked(f"docs/{page}") if page else ""]).strip(),
        "result": _results().get(verb.name),
        "arguments": [
            _argument(verb, name, field)
            for name, field in inspection.fields(verb.arguments).items()
            if name not in Arguments.model_fields
        ],
    }


@cache
def _results():
    """The top fields of each result, which the surface's snapshot has from real calls."""
    found = defaultdict(list)
    for name, traits in snapshot.load(snapshot.PATH).items():
        if match := re.fullmatch(r"result (.+): (\w+)", name):
            found[match[1]].append(f"`{match[2]}{'[]' * ('array' in traits['types'])}`")
    return {verb: ", ".join(fields) for verb, fields in found.items()}


def _argument(verb, name, field):
    notes, declared = NOTES["arguments"], verb.arguments.model_fields[name]
    meaning = notes.get(f"{verb.name}.{name}") or field.description or notes.get(name, "")
    default = declared.default if isinstance(declared.default, timedelta) else field.default
    shown = "Required" if field.is_required else _default(default)
    return [f"`{name}`", _type(field, declared.annotation), shown, meaning]


def _other_commands(commands):
    groups = {words.rpartition(" ")[0] for words in inspection.commands()}
    return [
        {
            "name": words,
            "usage": _usage(words, command),
            "description": " ".join(command.help.partition("\b")[0].split()),
            "facts": _linked(f"docs/{page}") if (page := _page_of(words)) else "",
            "result": _results().get(words),
            "options": [
                _option(each)
                for each in command.parameters
                if isinstance(each, click.Option) and "--help" not in each.opts
            ],
        }
        for words, command in commands.items()
        if words not in groups
    ]


def _page_of(words):
    return NOTES["pages"].get(words.partition(" ")[0])


def _usage(words, command):
    def spelled(argument):
        name = argument.name.upper() + "…" * (argument.nargs == -1)
        return name if argument.required else f"[{name}]"

    arguments = [each for each in command.parameters if isinstance(each, click.Argument)]
    return " ".join(["graphlore", words, *map(spelled, arguments)])


def _option(option):
    value = "|".join(getattr(option.type, "choices", ())) or option.type.name.split()[0].upper()
    spelled = " / ".join([*option.opts, *option.secondary_opts])
    spelled += "" if option.is_flag else f" {option.metavar or value}"
    default = option.default if isinstance(option.default, str | int | float) else None
    return [f"`{spelled}`", "" if option.is_flag else _default(default), option.help or ""]


def _settings():
    body = ast.parse(inspect.getsource(Settings)).body[0].body
    docstrings = {
        field.target.id: " ".join(after.value.value.split())
        for field, after in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    for name, field in inspection.fields(Settings).items():
        if not (meaning := docstrings.get(name) or field.description):
            raise ValueError(f"say what {name} means, in a docstring under it in settings.py")
        type = _type(field, Settings.model_fields[name].annotation)
        yield [f"`{name}`", type, _default(field.default), _linked(meaning)]


def _metrics():
    for name, metric in inspection.metrics().items():
        labels = [
            f"`{label}`" + ("" if label in ("door", "verb") else f": {_one_of(values)}")
            for label, values in metric.labels.items()
        ]
        meaning = ". ".join(filter(None, [metric.help, NOTES["metrics"].get(name)]))
        yield [f"`{name}`", metric.type, "; ".join(labels), meaning]


def _type(field, annotation):
    """To JSON Schema, a time, a duration and a path are all strings."""
    plain = {"datetime.datetime": "time", "timedelta": "duration", "pathlib": "path"}
    named = next((name for sign, name in plain.items() if sign in repr(annotation)), None)
    return named or " or ".join(dict.fromkeys(map(_schema_in_words, field.types)))


def _schema_in_words(schema):
    if "enum" in schema:
        return _one_of(schema["enum"])
    if "items" in schema:
        return "list of " + " or ".join(map(_schema_in_words, schema["items"]))
    limits = {"minimum": "from", "exclusiveMinimum": "over", "maximum": "up to"}
    bounds = [f"{word} {schema[limit]:,.0f}" for limit, word in limits.items() if limit in schema]
    type = schema.get("type", "anything")
    return " ".join([_TYPES.get(type, type), *bounds])


def _one_of(values):
    *others, last = (f"`{value}`" for value in values)
    return f"{', '.join(others)} or {last}" if others else last


def _default(value):
    if isinstance(value, timedelta):
        return f"`{value // timedelta(minutes=1)}m`"
    if isinstance(value, list):
        value = ",".join(value) if all(isinstance(each, str) for each in value) else None
    if value in (None, "", {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _linked(text):
    """`docs/page.md#part` becomes a link with that page's title."""

    def link(match):
        title = (DOCS / match[2]).read_text("utf-8").partition("\n")[0].removeprefix("# ")
        return f"See [{title}]({match[1]})."

    return re.sub(r"docs/(([\w/-]+\.md)[#\w-]*)", link, text)


def _row(cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
