"""Growing the project. Each step notes how far it came, so a run that is cut short goes on."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from bench.speed.corpus import Corpus, chunks, embedder
from graphlore.catalog import CATALOG
from graphlore.embed.cache import VectorCache
from graphlore.features.memory.remember import Remember
from graphlore.projection import decisions
from graphlore.runtime.verb import parse
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.store.neo4j.scratch import scratch_scope
from graphlore.util.files import replace_file

_RECORDS_AT_ONCE = 2000
_SLICE_SECONDS = 20


@contextmanager
def opened(home):
    settings = load_settings(home=home, project="bench", vector_cache=home / "vectors")
    with closing(Workspace(settings, CATALOG)) as workspace:
        yield workspace.project()


@contextmanager
def temporary_folder():
    with tempfile.TemporaryDirectory(prefix="graphlore-bench-") as folder:
        yield Path(folder)


@contextmanager
def home_at(kept):
    """The home to keep, or else one that leaves nothing behind, in Neo4j either."""
    if kept:
        kept.mkdir(parents=True, exist_ok=True)
        yield kept.absolute()
        return
    with temporary_folder() as home, ExitStack() as cleanup:
        with opened(home) as project:
            if project.settings.neo4j_uri:
                project.journal.refresh()
                cleanup.enter_context(scratch_scope(project.settings, project.store.scope))
        yield home


def logged(home):
    return _count(home / "logged.count")


def grow(corpus, home, size):
    """One process writes the log while this one carries it into the store."""
    started = time.monotonic()
    spawning = multiprocessing.get_context("spawn")
    with opened(home) as project, ProcessPoolExecutor(1, spawning) as pool:
        project.journal.refresh()
        logging = [pool.submit(write_log, home, size, type(corpus))] if logged(home) < size else []
        cache_vectors(corpus, home, size)
        while True:
            is_logged = all(future.result() is None for future in wait(logging, 3).done)
            is_logged = is_logged and logged(home) >= size
            lag = project.catch_up(_SLICE_SECONDS)
            if is_logged and not lag:
                break
            cursor = project.projector.cursor()
            print(
                f"{time.monotonic() - started:.0f} s: {logged(home):,} logged, {cursor.seq:,} in "
                f"the graph, {cursor.embedded.get(embedder().tag, 0):,} with vectors",
                flush=True,
            )
        return {"seconds": time.monotonic() - started, "embedded": project.embedder.computed}


def write_log(home, size, kind=Corpus):
    corpus = kind()
    with opened(home) as project:
        for chunk in chunks(logged(home), size, _RECORDS_AT_ONCE):
            drafts = [parse(Remember, corpus.memory(number)).draft() for number in chunk]
            project.journal.write(partial(_record, drafts))
            replace_file(home / "logged.count", b"%d" % chunk.stop)


def cache_vectors(corpus, home, size):
    with closing(VectorCache(home / "vectors" / f"{embedder().tag}.sqlite")) as cache:
        for chunk in chunks(_count(home / "cached.count"), size):
            texts = (corpus.memory(number)["text"] for number in chunk)
            cache.put(dict(zip(texts, corpus.vectors(chunk), strict=True)))
            replace_file(home / "cached.count", b"%d" % chunk.stop)


def _record(drafts, log):
    for draft in drafts:
        decisions.record(log, "agent", draft)


def _count(path):
    return int(path.read_bytes()) if path.exists() else 0
