"""The homes that `restore --replace` has set aside inside this one."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from graphlore.features.erasure.damaged_lines import blank_damaged
from graphlore.features.erasure.plan import Plan
from graphlore.log.chain import Chain
from graphlore.log.erasure import erase_events, erasure_lock
from graphlore.log.keys import load_secret
from graphlore.log.moves import current_name, former_names
from graphlore.log.project_folders import has_log, project_folder
from graphlore.runtime.backup import SET_ASIDE, UNPACKING
from graphlore.runtime.project import Project
from graphlore.runtime.workspace import Workspace


def homes_with(home: Path, project: str) -> list[tuple[Path, str]]:
    """Each with the name that the project had in it."""
    homes = list(home.glob(f"{SET_ASIDE}*"))
    names = [project, *former_names(home, project)] if homes else []
    found = dict.fromkeys((old, current_name(old, name)) for old in homes for name in names)
    return [(old, name) for old, name in found if has_log(old, name)]


@contextmanager
def opened(ours: Workspace, old: Path, project: str) -> Iterator[Project]:
    log_only = {"home": old, "neo4j_uri": None, "embedder": "none", "reranker": "none"}
    with closing(Workspace(ours.settings.model_copy(update=log_only), ours.catalog)) as workspace:
        yield workspace.project(project)


def erase_in(old: Path, project: str, plan: Plan) -> None:
    folder = project_folder(old, project)
    for path in [*folder.glob("*.sqlite*"), *old.glob("vectors/*.sqlite*")]:
        path.unlink(missing_ok=True)  # another project's erasure may be at the vectors too
    for name, ids in (("log", plan.events), ("activity", plan.tool_calls)):
        if (folder / name).is_dir():
            chain = Chain(folder / name, load_secret(old), project)
            erase_events(chain, ids)
            blank_damaged(chain, plan)
            chain.drop_torn_lines()


def delete_abandoned_restores(home: Path) -> None:
    """Delete what interrupted restores unpacked. A running restore erases from its own copy."""
    if any(home.glob(f"{UNPACKING}*")):
        with suppress(TimeoutError), erasure_lock(home).held(0):
            for folder in home.glob(f"{UNPACKING}*"):
                shutil.rmtree(folder)
