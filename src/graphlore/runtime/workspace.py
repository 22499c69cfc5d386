"""All that one process has open: projects, the connection to the store, and the model."""

from collections.abc import Callable
from copy import copy
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from weakref import WeakSet

from graphlore.checkout.identity.choice import project_of
from graphlore.embed.models import Models
from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.log.keys import load_secret
from graphlore.log.moves import current_name
from graphlore.log.project_folders import has_log
from graphlore.log.projects import project_names
from graphlore.metrics.lag import Position
from graphlore.projection.restored_erasures import erase_again
from graphlore.remote.client import TeamServer
from graphlore.runtime.feature import Catalog
from graphlore.runtime.open_projects import OpenProjects
from graphlore.runtime.project import Project
from graphlore.settings import Settings
from graphlore.store import store_opener
from graphlore.util.threads import at_fork

_NEAR_NAMES = 5
_UNUSED_SCOPE = "readiness"


class Workspace:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        *,
        serving: bool = False,
        folder: Path | None = None,
        writes_wait: bool = True,
    ) -> None:
        """When `serving`, background threads update the store, and writes do not wait for it.
        Otherwise a write updates it, or with `writes_wait=False` leaves that to the next read."""
        self.catalog = catalog
        self.given_settings = settings
        self.server = TeamServer(settings) if settings.server else None
        if self.server:  # it has the store and the models
            unused = {"neo4j_uri": None, "embedder": "none", "reranker": "none"}
            settings = settings.model_copy(update=unused)
        self.settings = settings
        self.folder = folder or Path.cwd()
        self._serving = serving
        self._writes_wait = writes_wait
        self._start()
        _workspaces.add(self)

    def _start(self) -> None:
        self._open_store, self._close_connection = store_opener(self.settings)
        self.models = Models(self.settings, serving=self._serving)
        self._projects = OpenProjects(
            self.settings, self._open, self.has_project, serving=self._serving
        )

    @property
    def default_project(self) -> str:
        return self.current_name(self._own_project)

    def current_name(self, name: str) -> str:
        """The project that a name leads to after renames and merges. A team server has its own."""
        return name if self.server else current_name(self.settings.home, name)

    @cached_property
    def _own_project(self) -> str:
        return self.settings.project or project_of(self.folder, self.settings.home)

    @property
    def is_serving(self) -> bool:
        return self._serving

    def working_in(self, folder: Path, project: str) -> "Workspace":
        """As if it had been opened in another folder. It shares all that is open with this one."""
        moved = copy(self)
        moved.folder, moved._own_project = folder, project
        return moved

    def project(self, name: str | None = None) -> Project:
        if self.server:
            raise InvalidInput(
                f"this works on local memory only, and GRAPHLORE_SERVER is {self.server.url}; "
                "unset it, or run this on the server"
            )
        project = self._projects.get(self.current_name(name or self._own_project))
        self._erase_again(project)
        return project

    def _erase_again(self, project: Project) -> None:
        erase_again(project.journal, project.activity, self.settings.vector_folder)

    def has_project(self, name: str) -> bool:
        return has_log(self.settings.home, current_name(self.settings.home, name))

    def project_names(self) -> list[str]:
        return project_names(self.settings.home)

    def no_such_project(self, name: str, may_read: Callable[[str], bool]) -> NotFound:
        """The error, with the names that may have been meant."""
        known, typed = list(filter(may_read, self.project_names())), name.casefold()
        near = [other for other in known if typed in other.casefold()]  # `shop-1f0c22ab` for `shop`
        near += [other for other in get_close_matches(typed, known) if other not in near]
        advice = "leave `project` out for the usual one"
        if near:
            advice = f"did you mean {' or '.join(map(repr, near[:_NEAR_NAMES]))}?"
        return NotFound(f"project: nothing has been written to {name!r}; {advice}")

    def warm_up(self) -> None:
        """For a team server: begin to load the models, and open its own project if it has one."""
        if self.settings.project or self.has_project(self.default_project):
            self.project()
            return
        for model in (self.models.configured, self.models.reranker):
            if model:
                model.warm_up()

    def ask_store(self) -> None:
        """Raise StoreUnavailable if the store that the projects share does not answer."""
        if self.settings.neo4j_uri:
            self._open_store(self.settings.home, _UNUSED_SCOPE, []).cursor()

    def positions(self) -> dict[str, Position]:
        """How far each project's log and store are, as far as is known without asking the store."""
        return self._projects.positions()

    def open_project_count(self) -> int:
        return len(self._projects)

    def close(self) -> None:
        self._projects.close()
        self.models.close()
        self._close_connection()

    def _open(self, name: str, wake_follower: Callable[[], None] | None) -> Project:
        try:
            secret = load_secret(self.settings.home)
            store, models = self._open_store, self.models
            project = Project(
                name, self.settings, self.catalog, secret, store, models, wake_follower
            )
        except OSError as error:
            raise LogError(f"cannot use the home {self.settings.home}: {error}") from error
        project.writes_wait = self._writes_wait
        self._erase_again(project)  # before a follower reads the log
        if wake_follower:
            project.warm_up()
        return project


_workspaces: WeakSet[Workspace] = WeakSet()
_inherited: list[object] = []  # never collected, since that would close the parent's connections


def _start_anew_in_child() -> None:
    """A forked child must use none of its parent's locks, connections or half-loaded models."""
    for workspace in _workspaces:
        _inherited.append(dict(vars(workspace)))
        workspace._start()


at_fork(after_in_child=_start_anew_in_child)
