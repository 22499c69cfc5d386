"""Tasks under stress: many processes drain a queue while some are killed, and a claim is timed
with few and with many finished tasks behind it. Run it with `python -m bench.tasks`."""

import argparse
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from graphlore.catalog import CATALOG
from graphlore.errors import InvalidInput
from graphlore.features.missions.events import TaskAdded, TaskClaimed, TaskDone, TaskLapsed
from graphlore.features.missions.records import Actor
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings

_WORK_SECONDS = 0.05
_IDLE_SECONDS = 0.5
_AT_ONCE = 1000


def processes():
    """Each starts from one that has done the imports, where the system can fork."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["graphlore.catalog"])
    return context


def opened(home, agent, **options):
    settings = load_settings(home=home, project="tasks", agent=agent, embedder="none")
    return closing(Workspace(settings, CATALOG, **options))


def call(workspace, verb, **arguments):
    return CATALOG.verbs[verb].call(workspace, arguments | {"format": "json"}).data


def race(home, name, start, results):
    with opened(home, name, writes_wait=False) as workspace:
        workspace.project()
        start.wait()
        results.put(call(workspace, "task_claim")["id"])


def work(home, name, ttl, hangs):
    """It renews its leases as an MCP process does. One that `hangs` waits to be killed."""
    with opened(home, name, serving=True) as workspace:
        while (claim := call(workspace, "task_claim", ttl=f"{ttl}s"))["id"] or claim["counts"][
            "held"
        ]:
            if not claim["id"]:
                time.sleep(_IDLE_SECONDS)
                continue
            time.sleep(3600 if hangs else _WORK_SECONDS)
            with suppress(InvalidInput):  # it was starved until its lease lapsed
                call(workspace, "task_done", id=claim["id"], lease=claim["lease"])
                with (home / f"{name}.done").open("a") as told:
                    told.write(f"{claim['id']}\n")


def drain(home, workers, tasks, killed, ttl=5):
    """Half of the killed die holding a task, and the others at whatever they are doing."""
    with opened(home, "lead", writes_wait=False) as lead:
        ids = [call(lead, "task_add", title=f"Task {n}")["id"] for n in range(tasks)]
        hanging, context = (killed + 1) // 2, processes()
        team = [
            context.Process(target=work, args=(home, f"worker-{n}", ttl, n < hanging), daemon=True)
            for n in range(workers)
        ]
        started = time.monotonic()
        try:
            for worker in team[:hanging]:
                worker.start()
            while call(lead, "task_list", state="held")["counts"]["held"] < hanging:
                assert all(worker.is_alive() for worker in team[:hanging])
                time.sleep(0.05)
            for worker in team[hanging:]:
                worker.start()
            chance = random.Random(1)
            for worker in team[:killed]:
                time.sleep(chance.uniform(0, 0.3))
                worker.kill()
            for worker in team:
                worker.join()
        finally:
            for worker in filter(context.Process.is_alive, team):
                worker.kill()
        seconds = time.monotonic() - started
        journal = lead.project().journal
        events, _ = journal.events_after(0, journal.refresh().tip.seq, 10**9)
        done = Counter(e.links["task"] for e in events if e.type == TaskDone.TYPE)
        told = Counter(id for path in home.glob("*.done") for id in path.read_text().split())
        return {
            "completed once": sum(done[id] == 1 and told[id] <= 1 for id in ids),
            "lapses": sum(event.type == TaskLapsed.TYPE for event in events),
            "crashed": sum(worker.exitcode != 0 for worker in team[killed:]),
            "log verifies": call(lead, "verify")["ok"],
            "seconds": round(seconds, 1),
        }


def add_finished(project, count):
    def add(log, number):
        for _ in range(number):
            task = TaskAdded(priority=0).write(log, actor, {"title": "Old"}).id
            claim = {"task": task, "seconds": 60, "renewal": "never"}
            lease = TaskClaimed.checked(claim).write(log, actor).id
            TaskDone(task=task, lease=lease).write(log, actor)

    actor = Actor("worker")
    for start in range(0, count, _AT_ONCE):
        project.journal.write(lambda log, left=count - start: add(log, min(left, _AT_ONCE)))


def claim_milliseconds(home, finished, claims=200):
    """The median, with the fsync and the projection into the store."""
    with opened(home, "worker") as workspace:
        add_finished(workspace.project(), finished)
        workspace.project().catch_up()
        times = []
        for _ in range(claims):
            call(workspace, "task_add", title="New")
            started = time.perf_counter()
            claim = call(workspace, "task_claim")
            times.append(time.perf_counter() - started)
            call(workspace, "task_done", id=claim["id"], lease=claim["lease"])
    return round(1000 * statistics.median(times), 2)


def main():
    from bench.common import print_table  # which imports an MCP client that workers do not need

    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"workers": 50, "tasks": 1000, "killed": 10, "finished": 100_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcome = drain(Path(folder, "drain"), given.workers, given.tasks, given.killed)
        title = f"{given.workers} processes, {given.killed} of them killed, {given.tasks} tasks"
        print_table(title, list(outcome), [outcome.values()])
        rows = [(n, claim_milliseconds(Path(folder, str(n)), n)) for n in (0, given.finished)]
        print_table("A claim", ["finished tasks", "median ms"], rows)
    sys.exit(outcome["completed once"] != given.tasks)


if __name__ == "__main__":
    main()
