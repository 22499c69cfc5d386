"""What is measured at each size of the project. Each function returns plain numbers."""

import asyncio
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench.common import call_text
from bench.speed.baselines import baseline_for
from bench.speed.corpus import Corpus, chunks
from bench.speed.loading import opened
from bench.speed.servers import empty_client, megabytes, stdio_client, stdio_server_pid
from bench.speed.timing import (
    BadAnswer,
    Recalls,
    interleaved,
    percentiles,
    split,
    time_remember,
    timed,
)
from graphlore.index.memory import memory_of
from graphlore.store.contract import Probe, View, Window


@dataclass
class Run:
    corpus: Corpus
    home: Path
    size: int
    questions: int
    warm_up: int
    writes: int
    write_rate: float
    starts: int


async def recall(run):
    warm_up, questions = split(run.corpus.questions, run.questions, run.warm_up)
    with opened(run.home) as project:
        baseline = baseline_for(project, run.corpus, run.size)
    with closing(baseline):
        async with stdio_client(run.home) as client, empty_client() as empty:
            recalls = Recalls(client)
            contenders = {
                "graphlore": recalls,
                "baseline": partial(_time_baseline, baseline),
                "empty": partial(_time_nothing, empty),
            }
            await recalls.first(questions[0])
            await interleaved(contenders, warm_up)
            recalls.abstained = 0
            times = await interleaved(contenders, questions)
            peak = megabytes(stdio_server_pid(), peak=True)
    is_long = np.array(["about" in question for question in questions])
    subsets = {"all": slice(None), "short": ~is_long, "commit": is_long}
    return {"abstained": recalls.abstained / len(questions), "peak_mb": peak} | {
        subset: {name: percentiles(np.array(taken)[chosen]) for name, taken in times.items()}
        for subset, chosen in subsets.items()
    }


async def remember(run):
    """Recalls warm up its search for similar memories, since writes would change the size."""
    warm_up, _ = split(run.corpus.questions, run.questions, run.warm_up // 4)
    notes, times = run.corpus.notes(run.writes + run.writes // 5), []
    async with stdio_client(run.home) as client:
        recalls = Recalls(client)
        await recalls.first(run.corpus.questions[0])
        await interleaved({"graphlore": recalls}, warm_up)
        for note in notes:
            times.append(await time_remember(client, note))
            await asyncio.sleep(1 / run.write_rate)
        return percentiles(times[-run.writes :])


async def start(run):
    """From starting the process to its first complete answer."""
    times = []
    for question in run.corpus.questions[: run.starts]:
        started = time.perf_counter()
        async with stdio_client(run.home) as client:
            await Recalls(client).first(question)
            times.append(1000 * (time.perf_counter() - started))
    return percentiles(times)


async def nearest(run):
    with opened(run.home) as project:
        project.journal.refresh()
        model, now = project.embedder, project.journal.present()
        probes = [model.question(q["query"]) for q in run.corpus.questions[: run.questions]]
        found = 0
        for probe, exact in zip(probes, _exact_ten(run, np.array(probes)), strict=True):
            (ids,) = project.store.nearest(Probe(model.tag, probe), [Window(View(now, now), 100)])
            refs = {project.memory(memory_of(id)).body.get("ref") for id in ids}
            found += sum(str(number) in refs for number in exact)
    return {"share": found / (10 * len(probes))}


def _exact_ten(run, probes):
    numbers, cosines = [], []
    for chunk in chunks(0, run.size):
        scores = probes @ run.corpus.vectors(chunk).T
        best = np.argpartition(scores, -min(10, len(chunk)))[:, -10:]
        numbers.append(best + chunk.start)
        cosines.append(np.take_along_axis(scores, best, 1))
    return np.take_along_axis(np.hstack(numbers), np.argsort(np.hstack(cosines))[:, -10:], 1)


async def _time_baseline(baseline, question):
    prepared = baseline.prepare(question)
    started = time.perf_counter()
    if not baseline.search(*prepared):
        raise BadAnswer("the baseline found nothing")
    return 1000 * (time.perf_counter() - started)


async def _time_nothing(client, _):
    return (await timed(call_text(client, "nothing")))[1]
