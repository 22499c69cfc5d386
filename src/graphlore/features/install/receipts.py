"""Records what `init` added to a file, where the file alone cannot tell that from the user's."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphlore.hooks.mailbox import digest
from graphlore.util.files import replace_file


@dataclass
class Receipt:
    """If it is lost, an uninstall leaves these few settings in place."""

    added: list[list[Any]] = field(default_factory=list)  # the keys to each setting, then its value
    filled: list[list[str]] = field(default_factory=list)  # the keys to each value that was empty


def load(home: Path, file: Path, part: str) -> Receipt:
    with suppress(OSError, ValueError, TypeError):
        return Receipt(**json.loads(_path(home, file, part).read_bytes()))
    return Receipt()


def save(home: Path, file: Path, part: str, receipt: Receipt) -> None:
    if receipt == Receipt():
        _path(home, file, part).unlink(missing_ok=True)
    else:
        replace_file(_path(home, file, part), json.dumps(vars(receipt)).encode(), parents=True)


def _path(home: Path, file: Path, part: str) -> Path:
    return home / "install" / f"{digest([str(file), part])}.json"
