"""What the projects feature adds to Graphlore."""

from graphlore.features.projects import verbs
from graphlore.features.projects.forgotten import MERGED_FORGOTTEN, Merged, MergedForgotten
from graphlore.features.projects.runner import finish_earlier_jobs
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="projects",
    requires=["erasure", "privacy", "sessions", "sync"],
    verbs=[verbs.project_list, verbs.project_rename, verbs.project_merge, verbs.project_delete],
    events=[Merged],
    reducers=[MergedForgotten()],
    extends={
        every_verb: Extension("both", around=finish_earlier_jobs),
        verbs.project_delete: Extension("agent", around=verbs.delete_here_too),
    },
    provides=[MERGED_FORGOTTEN],
)
