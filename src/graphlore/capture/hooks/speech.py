"""What in a prompt or an answer is the speaker's own, and what in it is stated outright."""

import re
from collections.abc import Iterator

from graphlore.capture.inserted import without_insertions
from graphlore.text.sentences import sentences

# Every line of Graphlore's own outside a fence starts like this.
_OWN_HEADING = r"Graphlore(?: remembers|:)|Pinned and decided:|confidence: |\d+ of \d+ memories"
_HIT = r"\[[a-z][a-z0-9]{11} \d{4}-\d\d-\d\d[ \]]"
_OWN_LINES = re.compile(rf"(?m)^[ \t>*-]*(?:{_OWN_HEADING}|{_HIT}).*\n?")
_SHOWN = re.compile(r"(?:\[|\"id\":\"|Remembered )([a-z][a-z0-9]{11})[ \"]")
_FENCED = re.compile(r"(?s)<memories>(?:\r?\n|\\n|(?=\s*\[)).*?(?:</memories>|\Z)")
_SUMMARY = "This session is being continued"  # the client's words, after a compaction
_QUOTED = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^(?:>| {4}|\t)[^\n]*")

_MARKS = {
    "decision": re.compile(
        r"(?i)^(?:decision\W{0,2}:|from now on\b|going forward\b)"
        r"|^(?:\w+[,:] )?(?:we|I)(?:['’]ve| have)? decided\b"
    ),
    "gotcha": re.compile(r"(?i)^(?:(?:one |a )?gotcha|watch out|beware|(?:be )?careful)\**[:,]"),
    "note": re.compile(r"(?i)^(?:please )?remember(?: that\b|:)"),
}
STATED_KINDS = tuple(_MARKS)
_GOES_ON = re.compile(r"(?i)(?:because|the reason|otherwise|it|this|that)\b")
_SHORTEST, _LONGEST = 20, 500


def without_echoes(text: str) -> str:
    """Memory that was shown must not come back as something new."""
    return _OWN_LINES.sub("", _FENCED.sub("", text)).strip()


def own_words(text: str) -> str:
    return "" if text.startswith(_SUMMARY) else without_echoes(without_insertions(text))


def ids_in(reply: str) -> list[str]:
    """The memories that one of Graphlore's own replies showed."""
    return _SHOWN.findall(reply)


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Each kind and sentence that is marked as lasting. Code and quotations are someone else's."""
    for line in _QUOTED.sub("", text).splitlines():
        parts = [part.strip() for part in sentences(line.lstrip("-*# "))]
        for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
            kind = next((kind for kind, mark in _MARKS.items() if mark.match(sentence)), None)
            said = f"{sentence} {following}" if _GOES_ON.match(following) else sentence
            if kind and "?" not in sentence and _SHORTEST <= len(said) <= _LONGEST:
                yield kind, said.replace("**", "")
