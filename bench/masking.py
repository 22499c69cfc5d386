"""Score masking on tables of secrets and harmless look-alikes: `python -m bench.masking FILE...`.

A table has one case a line. ⟦…⟧ marks each secret, and a line with none is harmless. ↵ is a line
end, ␛ is the escape character, and a line that starts with § is a comment.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from graphlore.features.privacy.detection.scanner import secrets_in
from graphlore.features.privacy.masking import redact


class Score(NamedTuple):
    secrets: int
    missed: list[str]
    harmless: int
    changed: list[str]


def cases(table: Path) -> list[str]:
    lines = table.read_text(encoding="utf-8-sig").splitlines()
    listed = (line for line in lines if line.strip() and not line.startswith("§"))
    return [line.replace("↵", "\n").replace("␛", "\x1b") for line in listed]


def unmarked(case: str) -> str:
    return re.sub("[⟦⟧]", "", case)


def is_hidden(case: str) -> bool:
    """Whether every character of every marked secret is masked."""
    text, start = unmarked(case), 0
    masked = {index for span in secrets_in(text) for index in range(*span)}
    for number, part in enumerate(re.split("[⟦⟧]", case)):
        if number % 2 and not masked.issuperset(range(start, start + len(part))):
            return False
        start += len(part)
    return redact(text) != text


def score(table: Path) -> Score:
    secrets = [case for case in cases(table) if "⟦" in case]
    harmless = [case for case in cases(table) if "⟦" not in case]
    missed = [case for case in secrets if not is_hidden(case)]
    return Score(len(secrets), missed, len(harmless), [c for c in harmless if redact(c) != c])


def main() -> None:
    for table in map(Path, sys.argv[1:]):
        result = score(table)
        for verdict, wrong in (("missed", result.missed), ("changed", result.changed)):
            for case in wrong:
                print(f"{verdict}: {case!r} gives {redact(unmarked(case))!r}")
        print(
            f"{table}: {result.secrets - len(result.missed)} of {result.secrets} secrets masked, "
            f"{len(result.changed)} of {result.harmless} harmless lines changed"
        )


if __name__ == "__main__":
    main()
