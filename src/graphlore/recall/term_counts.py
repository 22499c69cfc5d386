"""Count a question's terms in hundreds of passages at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SPACE = ord(" ")
_Numbers = NDArray[np.intp]


class TermCounts(NamedTuple):
    frequency: NDArray[np.float64]  # a row for each text, and a column for each term
    length: NDArray[np.float64]  # of each text, in terms


def count_terms(texts: Sequence[str], terms: Sequence[str]) -> TermCounts:
    """Each text is its terms with a space between them. `terms` has no repeats.

    Making a string of every term would take most of the time, so a cheap hash rules out nearly
    all that were not asked for.
    """
    encoded = [text.encode() for text in texts]
    joined, starts, ends, hashes = _hashed(encoded)
    columns = {term.encode(): number for number, term in enumerate(terms)}
    is_asked = np.zeros(1 << 16, np.bool_)
    is_asked[_hashed(list(columns))[-1]] = True
    likely = np.flatnonzero(is_asked[hashes])
    spans = zip(starts[likely].tolist(), ends[likely].tolist(), strict=True)
    column = np.array([columns.get(joined[a:b], len(terms)) for a, b in spans], np.intp)

    firsts = np.searchsorted(starts, np.cumsum([0, *(len(each) + 1 for each in encoded)]))
    row = np.searchsorted(firsts, likely, "right") - 1
    width = len(terms) + 1  # the last column takes those that only hash alike
    cells = np.bincount(row * width + column, minlength=len(texts) * width)
    return TermCounts(cells.reshape(-1, width)[:, :-1].astype(float), np.diff(firsts).astype(float))


def _hashed(texts: list[bytes]) -> tuple[bytes, _Numbers, _Numbers, NDArray[np.uint16]]:
    """The texts joined, and for each term in them its start, its end and its hash."""
    joined = b" ".join([*texts, b""])
    data = np.frombuffer(joined, np.uint8)
    ends = np.flatnonzero(data == _SPACE)
    starts = np.concatenate(([0], ends + 1))[:-1]
    sizes = ends - starts
    last = np.maximum(ends - 1, starts)
    hashes = sizes.astype(np.uint16)
    for places in (starts, starts + sizes // 2, last):
        hashes = hashes * np.uint16(37) + data[places]
    return joined, starts, ends, hashes
