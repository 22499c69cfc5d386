"""The snapshot: for each public thing, its traits. A trait may change only in a caller's favour."""

import json

from tools import ROOT

PATH = ROOT / "tests/promises/surface.json"


class BrokenPromise(Exception):
    pass


def _is_no_tighter(was, now):
    def holds(limit):
        return now[limit] <= was[limit] if "min" in limit.lower() else now[limit] >= was[limit]

    return all(limit in was and holds(limit) for limit in now)


def _has_only_grown(was, now):
    return set(was) <= set(now)


_RULES = {
    "default": lambda was, now: was == now,
    "defaults": lambda was, now: all(now.get(name) == value for name, value in was.items()),
    "positional": lambda was, now: now[: len(was)] == was,
    "requires": lambda was, now: set(now) <= set(was),
    "limits": _is_no_tighter,
}


def breaches(promised, surface):
    for name, traits in promised.items():
        if name not in surface:
            yield f"{name} is gone"
            continue
        for trait, was in traits.items():
            now = surface[name].get(trait)
            if trait not in surface[name] or not _RULES.get(trait, _has_only_grown)(was, now):
                yield f"{name}: {trait} was {json.dumps(was)}, and is now {json.dumps(now)}"


def check(promised, surface):
    if broken := list(breaches(promised, surface)):
        advice = "Keep the old form working beside the new one; `make docs` will not drop it."
        raise BrokenPromise("\n".join(["The public surface may only grow.", *broken, advice]))


def load(path):
    return json.loads(path.read_text("utf-8"))


def grow(path, surface):
    """A file that is missing is an error, or deleting it would be a way round."""
    check(load(path), surface)
    lines = [f"{json.dumps(name)}: {json.dumps(surface[name])}" for name in sorted(surface)]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", newline="\n")
