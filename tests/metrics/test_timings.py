"""What local processes leave in the home, and what `status` makes of it."""

import subprocess
import sys
import time

import pytest

import graphlore
from graphlore.metrics import timings
from graphlore.metrics.intake import take_new_samples
from graphlore.metrics.lag import LagClock, Position
from graphlore.metrics.timings import Sample, time_hook
from tests.processes import run


def counts(status):
    return {(row["door"], row["name"]): row["count"] for row in status["timings"]}


def test_status_gives_percentiles_of_calls_and_hooks_and_keeps_no_text(home):
    with graphlore.open() as memory:
        memory.remember("The canary sings in canary.py")
        memory.recall("canary")
        with pytest.raises(graphlore.NotFound):
            memory.retract("canary")
        for milliseconds in range(1, 101):
            time_hook(home, milliseconds / 1000)
        status = memory.status()
        assert "hook hook: 50 / 95 / 99 (100)" in memory.status(format="text")
    for name in ("remember", "recall", "retract", "hybrid", "context"):
        assert counts(status)["python", name] == 1
    assert all(b"canary" not in file.read_bytes() for file in timings.files(home))


def test_hooks_at_once_need_only_the_standard_library(home):
    home.mkdir()
    hook = f"""
import pathlib, sys
sys.path.insert(0, {graphlore.__path__[0] + "/.."!r})
from graphlore.metrics.timings import time_hook
for _ in range(200):
    time_hook(pathlib.Path(sys.argv[1]), 0.01)"""
    hooks = [subprocess.Popen([sys.executable, "-I", "-S", "-c", hook, home]) for _ in range(4)]
    assert [hook.wait() for hook in hooks] == [0] * 4
    assert len(take_new_samples(home)) == 800 or sys.platform == "win32"  # no atomic append there


@pytest.mark.parametrize("switch", ["variable", "file"])
def test_they_can_be_turned_off(home, monkeypatch, switch):
    home.mkdir()
    if switch == "variable":
        monkeypatch.setenv("GRAPHLORE_TIMINGS", "off")
    else:
        (home / "config.toml").write_text("timings = false")
    with graphlore.open() as memory:
        memory.remember("Nothing is timed")
        assert run("hook", "codex", input=b"{}").returncode == 0
        assert memory.status()["timings"] == []
    assert not (home / "timings").exists()


def test_a_torn_or_foreign_line_costs_only_itself(home):
    home.mkdir()
    time_hook(home, 0.1)
    with timings.files(home)[0].open("ab") as file:
        file.write(b'\xff\0\n[1,2]\n[9999999999,"hook","verb","hook",NaN]\n' + b"[" * 5000)
        file.write(b'\n[9999999999,"hook","verb","hook",0.9')
    assert [sample.value for sample in take_new_samples(home)] == [0.1]
    time_hook(home, 0.2)
    assert [sample.value for sample in take_new_samples(home)] == [0.2]
    assert take_new_samples(home) == []


def test_old_samples_are_not_reported_as_new(home):
    home.mkdir()
    timings.append(home, [Sample(int(time.time()) - 3600, "hook", "verb", "hook", 1)])
    assert take_new_samples(home) == []


def test_the_folder_is_bounded(home, monkeypatch):
    (home / "timings").mkdir(parents=True)
    for hour in range(900_000, 900_050):  # from a clock that was set wrong
        (home / f"timings/{hour}.timings").touch()
    monkeypatch.setattr(timings, "MAX_FILE_BYTES", 500)
    for _ in range(100):
        time_hook(home, 0.01)
    sizes = [file.stat().st_size for file in timings.files(home)]
    assert len(sizes) == timings.MAX_FILES
    assert 0 < max(sizes) < 600


def test_a_folder_that_cannot_be_written_fails_no_call(home):
    home.mkdir()
    (home / "timings").write_text("in the way")
    with graphlore.open() as memory:
        memory.remember("Still kept")
        status = memory.status()
    assert (status["memories"], status["timings"]) == (1, [])


def test_a_wait_is_timed_from_the_oldest_event_that_is_still_missing(monkeypatch):
    clock = LagClock()

    def wait(now, log, store):
        monkeypatch.setattr(time, "monotonic", lambda: now)
        return clock.longest_wait({"busy": Position(log, store), "idle": Position(7, 7)})

    looks = [(0, 5, 5), (10, 6, 5), (20, 9, 5), (30, 9, 6), (40, 12, 11), (50, 12, 12)]
    assert [wait(*look) for look in looks] == [0, 0, 10, 10, 0, 0]


def test_status_shows_a_verb_with_a_hyphen(home):
    home.mkdir()
    timings.append(home, [Sample(int(time.time()), "cli", "verb", "re-embed", 2.5e-05)])
    with graphlore.open() as memory:
        assert counts(memory.status())["cli", "re-embed"] == 1
