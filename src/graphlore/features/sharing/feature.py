"""Sharing: `share`, and loading the repository's shared memories before each read."""

from graphlore.features.sharing.events import RepositoryFollowed
from graphlore.features.sharing.extensions import follow_repository, reads_memory
from graphlore.features.sharing.secret_check import SHARED_TEXTS
from graphlore.features.sharing.tables import Followed
from graphlore.features.sharing.verbs import share
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="sharing",
    requires=["importer", "memory", "privacy"],
    verbs=[share],
    events=[RepositoryFollowed],
    reducers=[Followed()],
    extends={reads_memory: Extension("both", around=follow_repository)},
    provides=[SHARED_TEXTS],
)
