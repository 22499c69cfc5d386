"""Which embedding model a project uses, and the change from one to the next.

The wanted model is the one that `re-embed` chose for the project, or else the setting's. The
previous model is used until the wanted one has loaded and its vectors are complete.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from graphlore.embed.embedder import Embedder
from graphlore.embed.models import Models
from graphlore.errors import ModelUnavailable
from graphlore.index.journal import Journal
from graphlore.projection.deadline import Deadline
from graphlore.projection.projector import Projector
from graphlore.projection.vectors import VectorProjector
from graphlore.store.contract import Cursor
from graphlore.util.files import replace_file
from graphlore.util.progress import Progress, silent
from graphlore.util.threads import in_background

_READY_SECONDS = 0.7  # how long a server waits to load a model whose vectors are complete
_ENDPOINT_SECONDS = 2.0  # how long it waits for an endpoint to embed a batch


class ModelChoice:
    def __init__(
        self, folder: Path, journal: Journal, graph: Projector, models: Models, default: Embedder
    ) -> None:
        self._journal = journal
        self._graph = graph
        self._models = models
        self._default = default
        self._chosen_file = folder / "model.chosen"
        self._last_file = folder / "model.last"  # the latest whose vectors were complete
        self._named: dict[str, Embedder] = {}
        self._projectors: dict[str, VectorProjector] = {}
        last = self._named_in(self._last_file)
        # Text goes to an endpoint only while a setting or a choice names it.
        self._complete = None if last and last.is_endpoint else last

    @property
    def chosen(self) -> Embedder | None:
        return self._named_in(self._chosen_file)

    @property
    def wanted(self) -> Embedder:
        return self.chosen or self._default

    @property
    def in_use(self) -> Embedder:
        return self._complete or self.wanted

    @property
    def is_changing(self) -> bool:
        return self.in_use is not self.wanted

    def lag(self, cursor: Cursor) -> int:
        return self.projector(self.wanted).lag(cursor)

    def is_settled(self, cursor: Cursor) -> bool:
        """Whether `prepare_read` would have nothing to do."""
        wanted = self.wanted
        return self._complete is wanted and self.projector(wanted).is_settled(cursor)

    def projector(self, embedder: Embedder) -> VectorProjector:
        new = VectorProjector(self._journal, self._graph, embedder)
        return self._projectors.setdefault(embedder.tag, new)

    def choose(self, embedder: Embedder | None) -> None:
        """Choose the project's model for every process. None goes back to each one's setting."""
        replace_file(self._chosen_file, _record(embedder) if embedder else b"")
        self._switch_to(embedder or self._default)

    def catch_up(
        self,
        cursor: Cursor,
        deadline: Deadline,
        progress: Progress = silent,
        *,
        cached_is_free: bool = False,
    ) -> int:
        """Advance the wanted model, and switch to it once it lacks nothing."""
        wanted = self.wanted
        if self.in_use is not wanted:
            wanted.require()
        lag = self.projector(wanted).catch_up(
            cursor, deadline, progress, cached_is_free=cached_is_free
        )
        if not lag and wanted is self.wanted:
            self._switch_to(wanted)
        return lag

    def prepare_read(
        self, cursor: Cursor, deadline: Deadline, progress: Progress, *, served: bool
    ) -> list[str]:
        """Bring the vectors of `in_use` up to date for a search. Returns what is still lacking."""
        lacks = self._try_to_change(cursor, deadline, progress, served) if self.is_changing else []
        vectors = self.projector(self.in_use)
        advance = vectors.catch_up if lacks else self.catch_up
        work = partial(advance, cursor, deadline, progress, cached_is_free=not served)
        if served and vectors.embedder.is_endpoint:
            try:
                lag = in_background(work).result(_ENDPOINT_SECONDS)
            except TimeoutError:
                lag = vectors.lag(cursor)
        else:
            lag = work()
        return [*lacks, f"the latest {lag} events have no vectors yet"] if lag else lacks

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep this process from embedding until the block ends."""
        with ExitStack() as locks:
            for projector in list(self._projectors.values()):
                locks.enter_context(projector.lock)
            yield

    def _try_to_change(
        self, cursor: Cursor, deadline: Deadline, progress: Progress, served: bool
    ) -> list[str]:
        """Try to switch to the wanted model. Returns why the old one is still used, if it is."""
        old, wanted = self.in_use, self.wanted
        wanted.warm_up()
        if cursor.embedded.get(old.tag):  # else they were dropped, or the store is new
            why = f"{wanted.name} is not ready yet; `graphlore re-embed` finishes the change"
            try:
                # A server's follower does the long work, and its reader waits for none of it.
                if not served or (self.lag(cursor) == 0 and wanted.is_ready(_READY_SECONDS)):
                    self.catch_up(cursor, deadline, progress, cached_is_free=not served)
                elif wanted.warm_up().done():
                    wanted.require()
            except ModelUnavailable as error:
                why = str(error)
            if not self.is_changing:
                return []
            if old.is_ready():
                return [f"searched with {old.name}, because {why}"]
        self._complete = None
        return []

    def _switch_to(self, embedder: Embedder) -> None:
        if self._complete is not embedder:
            self._complete = embedder
            with suppress(OSError):  # it only spares the next process a wait
                replace_file(self._last_file, _record(embedder))

    def _named_in(self, file: Path) -> Embedder | None:
        try:
            record = file.read_text(encoding="utf-8").strip()
        except (FileNotFoundError, UnicodeError):
            return None
        if record and record not in self._named:
            self._named[record] = self._models.embedder(record.splitlines()[0])
        return self._named.get(record)


def _record(embedder: Embedder) -> bytes:
    """A model's name and tag. The tag shows when the same folder has come to hold another model."""
    return f"{embedder.name}\n{embedder.tag}\n".encode(errors="replace")
