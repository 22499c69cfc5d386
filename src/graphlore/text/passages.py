"""Cut long text into the passages that are indexed, embedded and quoted."""

import re

PASSAGE_CHARS = 1000  # about what the default model reads in its 256 tokens

# In order of preference: a paragraph, a line, a sentence, a word.
_BREAKS = [re.compile(p) for p in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


def passages(text: str) -> list[str]:
    """Pieces of at most PASSAGE_CHARS that together hold all of `text` but outer white space."""
    pieces = []
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        end = _best_break(text, start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS)
        pieces.append(text[start:end])
        start = end
    pieces.append(text[start:])
    return [stripped for piece in pieces if (stripped := piece.strip())]


def _best_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
