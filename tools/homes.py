"""The second promise: a home that a release wrote opens in every later one.

python -m tools.homes NAME    # writes tests/promises/homes/NAME, with the code that is installed
"""

import getpass
import json
import platform
import re
import shutil
import tempfile
from contextlib import ExitStack, chdir
from functools import cache
from pathlib import Path

import click

import graphlore
from graphlore.log.project_folders import project_folder
from tools import ROOT, tour
from tools.tour.stage import PROJECT, set_up

HOMES = ROOT / "tests/promises/homes"

_WARNING = """Test data. The secret, the signing keys and the tokens in this folder were made for it
alone, are public, and protect nothing. Never use this home for real memories.
"""
_OF_THE_MOMENT = ("hooks", "checkouts", "timings", "*lock", "sharing", "*-wal", "*-shm")
# These go by the clock, by ranking, or by what has been read since.
_MAY_DIFFER = {"salience", "score", "neighbours", "reached"}


def answers(folder, questions):
    """What the home in `folder` says, by words alone. Asking may change it, so give a copy."""
    settings = {"home": folder / "home", "embedder": "none"}
    with chdir(folder), ExitStack() as closing:

        @cache
        def memory(agent):
            return closing.enter_context(graphlore.open(PROJECT, agent=agent, **settings))

        return [_answer(memory(each["by"]), each["verb"], each["arguments"]) for each in questions]


def _answer(memory, verb, arguments):
    try:
        result = memory.call(verb, **arguments)
    except graphlore.NotFound:
        return {"error": "NotFound"}
    if verb == "recall":
        result = {"best": result["hits"][:1], "degraded": result["degraded"]}
    return json.loads(json.dumps(result), object_hook=_lasting)


def _lasting(fields):
    return {name: value for name, value in fields.items() if name not in _MAY_DIFFER}


def differences(was, now, path=""):
    """An answer may gain fields, and change in no other way."""
    if isinstance(was, dict) and isinstance(now, dict):
        for name, value in was.items():
            yield from differences(value, now.get(name, "(missing)"), f"{path}.{name}")
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for place, pair in enumerate(zip(was, now, strict=True)):
            yield from differences(*pair, f"{path}[{place}]")
    elif was != now:
        yield f"{path} was {was!r}, and is now {now!r}"


@click.command()
@click.argument("name")
@click.option("--core", is_flag=True, help="Take only the part of the tour that every release can")
def write(name, core):
    """Take the tour, and keep its home together with the answers that it gives today."""
    if (HOMES / name).exists():
        raise click.ClickException(f"{name} exists, and a release's home is never written again")
    # The log records a skill's folder, so the tour's has no random or personal part.
    folder = Path(tempfile.gettempdir(), "graphlore-tour")
    folder.mkdir()
    try:
        with set_up(folder) as stage:
            tour.take(stage, ["core"] if core else tour.CHAPTERS)
            stage.close()
            _keep(stage, folder / "kept")
        _refuse_traces(folder / "kept")
        shutil.copytree(folder / "kept", HOMES / name)
    finally:
        shutil.rmtree(folder)


def _keep(stage, kept):
    shutil.copytree(stage.home, kept / "home", ignore=shutil.ignore_patterns(*_OF_THE_MOMENT))
    for index in kept.glob("home/projects/*/*.sqlite"):  # one project's are enough to migrate
        if index.parent != project_folder(kept / "home", PROJECT):
            index.unlink()
    if (stage.folder / "files").exists():
        shutil.copytree(stage.folder / "files", kept / "files")
    given = answers(shutil.copytree(kept, stage.folder / "asked"), stage.questions)
    expected = {
        "tokens": {key["user"]: key["token"] for key in stage.results["key create"]},
        "questions": [q | {"answer": a} for q, a in zip(stage.questions, given, strict=True)],
    }
    text = json.dumps(expected, indent=1, ensure_ascii=False) + "\n"
    (kept / "expected.json").write_text(text, "utf-8", newline="\n")
    (kept / "THROWAWAY-SECRETS.txt").write_text(_WARNING, newline="\n")


def _refuse_traces(kept):
    names = {platform.node(), getpass.getuser()} - {"root", "user"}  # words that the formats use
    paths = [re.escape(f"{path}/") for path in (ROOT, Path.home())]
    trace = re.compile("|".join([*paths, *(rf"\b{re.escape(name)}\b" for name in names)]).encode())
    for file in filter(Path.is_file, kept.rglob("*")):
        if found := trace.search(file.read_bytes()):
            raise click.ClickException(f"{file.name} holds {found[0]!r}, which names this machine")


if __name__ == "__main__":
    write()
