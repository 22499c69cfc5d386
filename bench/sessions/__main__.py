"""Measure episodes, rules and injections on recorded Claude Code sessions."""

import argparse
import tempfile
from contextlib import chdir
from pathlib import Path

from bench.common import DATA, print_table
from bench.quality.product import opened
from bench.sessions import scores
from bench.sessions.data import Recording
from bench.sessions.replay import hook_command, hook_in_process, replay


def measure(recording, scratch, options):
    home, folder = scratch / "home", scratch / "checkout"
    folder.mkdir(parents=True)
    hook_of = hook_command if options.processes else hook_in_process
    with chdir(folder), opened("bench", home) as memory:
        with hook_of(home, folder) as send:
            injections = replay(recording, memory, send)
        _write(scratch / "injections.txt", injections)
        memories = scores.memories_of(memory)
        kept, precision = scores.rules(recording, memories)
        told = scores.earlier_session_told(recording, injections, memories)
        results = {
            "The earlier session was told": told,
            "Rules kept": kept,
            "Their precision": precision,
            "Characters injected for each prompt": scores.characters(injections),
        }
        if options.commits:
            # Capture is off, or one question would find the one before it.
            with hook_of(home, folder, hook_steps_off="capture") as send:
                results |= scores.commits_as_questions(recording, memory, send, memories)
    return results


def _write(path, injections):
    with path.open("w", encoding="utf-8") as file:
        for session, prompt, text in injections:
            said = prompt["text"][:500] if prompt else "(the session starts)"
            file.write(f"=== {session[:8]}: {said}\n{text}\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path, help="Folders; by default, all")
    parser.add_argument("--commits", action="store_true", help="Also ask commits' messages")
    parser.add_argument("--processes", action="store_true", help="Run the hook as a command")
    parser.add_argument("--keep", type=Path, help="A new folder for the homes and the injections")
    options = parser.parse_args()
    recordings = [Recording(each) for each in options.projects or sorted(DATA.glob("sessions/*"))]
    with tempfile.TemporaryDirectory(prefix="graphlore-bench-") as temporary:
        scratch = (options.keep or Path(temporary)).absolute()
        results = [measure(each, scratch / each.name, options) for each in recordings]
    rows = []
    for name in dict.fromkeys(name for result in results for name in result):
        counts = [result.get(name, (0, 0)) for result in results]
        counts.append(tuple(map(sum, zip(*counts, strict=True))))
        rows.append([name, *(f"{part / max(whole, 1):.2f} of {whole}" for part, whole in counts)])
    print_table("Sessions", ["Measure", *(each.name for each in recordings), "All"], rows)


if __name__ == "__main__":
    main()
