"""Remember which pushed memories the other log already had under another id.

`forget` needs these pairs to reach both copies, whichever id it is given.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from graphlore.features.erasure.rules import ErasureRules
from graphlore.log.project_folders import named
from graphlore.util.files import replace_file

_PAIRS = TypeAdapter(dict[str, str])  # by the id here, the id there


def twins_file(project_folder: Path, target: str) -> Path:
    """`target` tells apart the logs that a project is pushed to."""
    return project_folder / f"{named('twins', target)}.json"


def load_twins(path: Path) -> dict[str, str]:
    """Empty if the file is missing or damaged. The next `push` finds the pairs again."""
    with suppress(FileNotFoundError, ValueError):
        return _PAIRS.validate_json(path.read_bytes())
    return {}


def save_twins(path: Path, twins: Mapping[str, str]) -> None:
    if twins and twins != load_twins(path):
        replace_file(path, _PAIRS.dump_json(dict(twins)))


def _other_ids(home: Path, ids: set[str]) -> Iterator[str]:
    for path in home.glob("projects/*/twins-*.json"):
        for pair in load_twins(path).items():
            if not ids.isdisjoint(pair):
                yield from pair


ERASURE_RULES = ErasureRules(other_ids=_other_ids)
