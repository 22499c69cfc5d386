from datetime import UTC, datetime, timedelta

from graphlore.catalog import CATALOG
from graphlore.projection.provenance import Provenance


def ids(reply):
    return [hit["id"] for hit in reply["hits"]]


def flags(ann, id):
    return ann.show(id)["flags"]


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def back_then(ann, days, verb, **arguments):
    """As a spooled write does, it arrives with the time at which it was made."""
    then = Provenance(at=days_ago(days))
    return CATALOG.verbs[verb].call(ann._workspace, arguments, provenance=then).data
