"""What the running code offers, as both the references and the surface's snapshot read it."""

from collections import defaultdict
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import click
from prometheus_client.parser import text_string_to_metric_families
from pydantic_core import to_jsonable_python

from graphlore.cli.app import app
from graphlore.metrics import recorder
from graphlore.metrics.exposition import Exposition


class Command(NamedTuple):
    help: str
    parameters: list[click.Parameter]


class Field(NamedTuple):
    """An argument or a setting."""

    types: list[dict]  # the JSON Schema of each thing that it may be, null aside
    is_required: bool
    default: object
    description: str


class Metric(NamedTuple):
    type: str
    help: str
    labels: dict[str, list[str]]  # the values that a new server starts with


def commands(command=app, words=(), parent=None):
    """Every command, by the words that follow `graphlore`."""
    context = click.Context(command, parent, **command.context_settings)
    found = {" ".join(words): Command(command.help or "", command.get_params(context))}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), (*words, name), context)
    return found


def command_of(verb):
    return verb.name.replace("_", " ", 1) if verb.group else verb.name


def fields(model):
    """Those that only an extension sets are not in the schema, and so are left out."""
    schema = model.model_json_schema()

    def choices(described):
        if "$ref" in described:
            return choices(schema["$defs"][described["$ref"].rpartition("/")[2]])
        if "anyOf" in described:
            return [choice for each in described["anyOf"] for choice in choices(each)]
        if "items" in described:
            return [described | {"items": choices(described["items"])}]
        return [] if described.get("type") == "null" else [described]

    def field(name, described):
        declared = model.model_fields[name]
        is_fixed = not (declared.is_required() or declared.default_factory)
        default = to_jsonable_python(declared.default) if is_fixed else None
        description = described.get("description", "")
        return Field(choices(described), declared.is_required(), default, description)

    return {name: field(name, described) for name, described in schema["properties"].items()}


def metrics():
    """From a real scrape. Those of the process come from the library, and only on Linux."""
    scraped = Exposition(["recall"], None).scrape().decode()
    found = {}
    for family in text_string_to_metric_families(scraped):
        labels = defaultdict(dict)
        for sample in family.samples:
            for label in sample.labels.keys() - {"le"}:
                labels[label][sample.labels[label]] = None
        name = family.name + "_total" * (family.type == "counter")
        if name.startswith("graphlore_"):
            values = {label: sorted(labels[label]) for label in sorted(labels)}
            found[name] = Metric(family.type, family.documentation, values)
    return found


@contextmanager
def recorder_restored():
    """An HTTP server takes over the process's recorder."""
    with patch.multiple(recorder, entry_point=recorder.entry_point, export=recorder.export):
        yield
