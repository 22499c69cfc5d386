"""What the sharing feature adds to Graphlore."""

from graphlore.features.sharing.extensions import follow_repository, reads_memory
from graphlore.features.sharing.secret_check import SHARED_TEXTS
from graphlore.features.sharing.snapshot import FOLLOWED, Followed
from graphlore.features.sharing.verbs import share
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="sharing",
    requires=["importer", "memory", "privacy"],
    verbs=[share],
    event_types=frozenset({FOLLOWED}),
    reducers=[Followed()],
    extends={reads_memory: Extension("both", around=follow_repository)},
    provides=[SHARED_TEXTS],
)
