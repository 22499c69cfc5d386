"""The features, in order. To add or remove one, add or remove its folder and its line here.

The order is that of commands in the help, of what hooks say, and of extensions, outermost first.
"""

from graphlore.runtime.feature import Catalog

CATALOG = Catalog(
    "graphlore.features",
    [
        "tracing",
        "install",
        "memory",
        "relations",
        "sessions",
        "rules",
        "overview",
        "code",
        "importer",
        "history",
        "missions",
        "learning",
        "llm",
        "privacy",
        "admin",
        "sharing",
        "staleness",
        "sync",
        "audit",
        "bundles",
        "timestamps",
        "erasure",
        "projects",
        "skills",
        "items",
        "answers",
    ],
)
