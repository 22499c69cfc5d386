"""Finds the speaker's own words in a message, and the decisions, gotchas and notes it states."""

import re
from collections.abc import Iterator

from graphlore.features.sessions.capture import authors
from graphlore.text.sentences import sentences

# Every line of Graphlore's own outside a fence starts like this.
_OWN_HEADING = (
    r"Graphlore(?: remembers|:)|Project card:|Pinned and decided:|confidence: |\d+ of \d+ memories"
)
_HIT = r"\[[a-z][a-z0-9]{11} \d{4}-\d\d-\d\d[ \]]"
_OWN_LINES = re.compile(rf"(?m)^[ \t>*-]*(?:{_OWN_HEADING}|{_HIT}).*\n?")
_SHOWN = re.compile(r"(?:\[|\"id\":\"|Remembered )([a-z][a-z0-9]{11})[ \"]")
_FENCED = re.compile(r"(?s)<memories>(?:\r?\n|\\n|(?=\s*\[)).*?(?:</memories>|\Z)")
_BLOCKS = re.compile(
    r"(?ms)^[ \t]*+(```|~~~|\"\"\"|''').*?(?:\1|\Z)|^(?: {0,3}>| {4}|\t)[^\n]*"
    r"|^[ \t]*+<([A-Za-z][\w-]*+)(?: [^<>\n]*+)?>.*?(?:</\2\b|\Z)"
)
_QUOTATION = re.compile(r'(?<!\w)"[^"]*+"|“[^“”]*+”|«[^«»]*+»|„[^„“]*+“|`[^`\n]*+`')
_HIDDEN = "\0"  # stands for a space inside a quotation, so that no sentence starts there
# "Ann wrote:", "here is their reply:". The rest of the paragraph or message is someone else's.
_ATTRIBUTION = re.compile(
    r"(?i)(?:(?<!\bI )(?<!\bwe )\b(?:wrote|writes|said|says|replied|posted|commented|reads)"
    r"|\b(?:this|that|the|an?|his|her|their|\w{1,30}['’]s|from)(?: \w{1,30})? "
    r"(?:e-?mail|post|article|blog|thread|message|comment|reply|transcript|excerpt|quote|tweet"
    r"|slack|chat)|\bforwarded message)\b[^.:\n]{0,40}:(?!\S)"
)
_NEXT = re.compile(r"(\s*+)(\S)")
_LEADS = "note|fyi|btw|update|also|ok|okay|context|background|important|reminder|so"  # not a name

_MARKS = {
    "decision": re.compile(
        r"(?i)^decision\W{0,2}:"
        rf"|^(?:\w+, |(?:{_LEADS}): )?(?:we|I)(?:['’]ve| have)? decided\b"
    ),
    "gotcha": re.compile(r"(?i)^(?:(?:one |a )?gotcha|watch out|beware|(?:be )?careful)\**[:,]"),
    "note": re.compile(r"(?i)^(?:please )?remember(?: that\b|:)"),
}
STATED_KINDS = tuple(_MARKS)
_GOES_ON = re.compile(r"(?i)(?:because|the reason|otherwise|it|this|that)\b")
_SHORTEST, _LONGEST = 20, 500


def without_echoes(text: str) -> str:
    """Remove the memories that Graphlore showed, so that they are not captured again."""
    return _OWN_LINES.sub("", _FENCED.sub("", text)).strip()


def own_words(text: str) -> str:
    """The text without what the client, another agent or Graphlore put into it."""
    spoken = (part for author, part in authors.parts(text, "user") if author in authors.SPEAKERS)
    return without_echoes("".join(spoken))


def ids_in(reply: str) -> list[str]:
    """The memories that one of Graphlore's own replies showed."""
    return _SHOWN.findall(reply)


def statements(text: str) -> Iterator[tuple[str, str]]:
    """The kind and text of each sentence such as "We decided…". Code and quotations are skipped."""
    for parts in _sentences_by_line(text):
        for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
            kind = next((kind for kind, mark in _MARKS.items() if mark.match(sentence)), None)
            said = f"{sentence} {following}" if _GOES_ON.match(following) else sentence
            if kind and "?" not in sentence and _SHORTEST <= len(said) <= _LONGEST:
                yield kind, said.replace("**", "").replace(_HIDDEN, " ")


def own_sentences(text: str) -> list[list[str]]:
    """The sentences of each line, without code blocks and what others are quoted as saying."""
    return [[part.replace(_HIDDEN, " ") for part in line] for line in _sentences_by_line(text)]


def _sentences_by_line(text: str) -> Iterator[list[str]]:
    for line in _unquoted(text).splitlines():
        yield [part.strip() for part in sentences(line.lstrip("-*# "))]


def _unquoted(text: str) -> str:
    """Remove others' words. A quotation in a sentence stays: `We decided to call it "Dune".`"""
    text = _BLOCKS.sub(lambda block: "\n>\n", text.replace("\r\n", "\n"))
    text = _QUOTATION.sub(lambda quotation: re.sub(r"\s", _HIDDEN, quotation[0]), text)
    kept, start = [], 0
    while attribution := _ATTRIBUTION.search(text, start):
        kept.append(text[start : attribution.start()])
        start = _end_of_report(text, attribution.end())
        if start == attribution.end():
            kept.append(attribution[0])
        elif attribution.start() and _is_stated(kept[-1].rpartition("\n")[2]):
            kept.append(text[attribution.start() : start].partition("\n")[0])
    return "".join([*kept, text[start:]])


def _end_of_report(text: str, start: int) -> int:
    """Where reported speech ends. If it has quotation marks, they delimit it instead."""
    following = _NEXT.match(text, start)
    if not following or following[2] in '>"“«„`':
        return start
    end = -1 if "\n" in following[1] else text.find("\n\n", start)
    return end if end >= 0 else len(text)


def _is_stated(line: str) -> bool:
    """Whether its last sentence is a statement, as in `Gotcha: the log says: ...`."""
    last = [*sentences(line.lstrip("-*# "))][-1:]
    return any(mark.match(sentence.strip()) for mark in _MARKS.values() for sentence in last)
