"""Picks from a task's prompts and answers the few sentences that say what was asked and found."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphlore.features.sessions.episodes.tasks import PLAN
from graphlore.text.sentences import sentences

_READ_CHARS = 8000
_HIDDEN = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_CODE = re.compile(r"(?ms)^[ \t]*+```.*?(?:^[ \t]*+```|\Z)|^`★.*?(?:^`─|\Z)")
_TAG = re.compile(r"</?[a-z][a-z_]*>|\[Image[^\]\n]{0,200}\]")
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_BULLET = re.compile(r"^(?:[-*•>✅✓] *+(?:\[[ xX]\] )?(?!\*)|\d{1,2}[.)] )")
_LABEL = re.compile(r"\*\*([^*\n]{1,40}?)(?::\*\*|\*\*:|\*\*$) *")
_FORM_FIELD = re.compile(
    r"(?i)(?:bug )?(?:description|summary|issue|problem|context|title|report|bug)\W*$"
    r"|(?:describe|what happened|steps|expected|actual|to reproduce|environment|version)\b.{0,30}$"
)

_CAUSE_HEADING = re.compile(r"(?i)\b(?:cause|problem|issue|bug|diagnosis|why|context)\b")
_FIX_HEADING = re.compile(r"(?i)\b(?:fix|solution|changes?|changed|summary|done)\b")
_OPEN_HEADING = re.compile(
    r"(?i)\b(?:next steps?|remaining|still (?:open|to do)|follow-?ups?|to ?do|not done)\b"
)
_CAUSE = re.compile(
    r"(?i)\broot cause\b|\bcaused by\b|\bthe (?:\w+ )?(?:issue|problem|bug|cause|culprit|reason)"
    r" (?:was|is)(?! (?:now |fully )?(?:fixed|resolved|solved))\b"
    r"|\b(?:fail(?:ed|s|ing)|happen(?:ed|s)|occur(?:red|s)|broke|crashe[ds]) (?:because|when)\b"
)
_CHANGE = re.compile(
    r"(?i)\bthe (?:fix|solution|change)\b|\bnow \w+s\b|\binstead of\b|^(?:I(?:'ve| have)? )?"
    r"(?:add|chang|fix|remov|replac|updat|mov|renam|extract|switch|implement|modifi|refactor)ed\b"
)
_LEFT_OPEN = re.compile(
    r"(?i)\b(?:still (?:fails?|failing|needs?|broken|open)|not yet (?:\w+ed|done|run)"
    r"|I (?:haven't|have not|didn't|did not|couldn't|could not|wasn't able to)"
    r" (?:yet |been able to )?(?:run|test|verif|fix|implement|updat|add|reproduc)"
    r"|you(?:'ll| will)? (?:still )?need to|remains? to be|left (?:for later|as a follow))"
)
# Status, offers and narration, which say nothing about the work.
_FILLER = re.compile(
    r"(?i)\W*(?:(?:now,? |first,? )?let(?:'s| me)\b|(?:now )?I(?:'ll| will| can see| see)\b"
    r"|here(?:'s| is| are)\b|would you|want me|shall I|should I|if you|feel free"
    r"|you're (?:\w+ )?right|good (?:catch|point|question|call)"
    r"|(?:all |the |both )?(?:\w+ ){0,4}(?:tests?|checks?|lint|build|CI)"
    r" (?:\w+ ){0,2}(?:pass|clean|green|succe)|committed|pushed"
    r"|everything (?:\w+ )?(?:pass|look|work)"
    r"|(?:the |all )?(?:\w+ ){1,3}(?:is|are|has been|have been) (?:now |successfully )?"
    r"(?:complete|done|ready|resolved|fixed|implemented|in place)\w*\W*$)"
)
_CHEER = re.compile(r"(?i)^(?:perfect|great|excellent|done|all done|good|ok|okay)\W+")
_FEWEST_WORDS = 5


class Sentence(NamedTuple):
    text: str
    heading: str  # of its section, or its line's label


class Findings(NamedTuple):
    cause: str
    result: str


def without_comments(text: str) -> str:
    """An issue's template leaves its instructions in HTML comments."""
    return _HIDDEN.sub("", text).strip()


def request(text: str, chars: int) -> str:
    """The opening of a prompt, on one line. Of a plan or a report, that is its title."""
    text = without_comments(text[:_READ_CHARS]).removeprefix(PLAN)
    lines = [_TAG.sub("", line).strip() for line in (_CODE.sub("", text) or text).splitlines()]
    kept: list[str] = []
    for line in lines:
        plain = _plain(line.lstrip("# ")).removeprefix("Plan: ")
        if line.startswith("#") and kept:  # a section follows the title
            break
        if any(map(str.isalnum, plain)) and not _FORM_FIELD.match(plain):
            kept.append(plain)
    ended = [line if line[-1] in ".!?:,;" else f"{line}." for line in kept[:-1]]
    return shortened(" ".join([*ended, *kept[-1:]]) or " ".join(text.split()), chars)


def findings(answer: str, chars: int) -> Findings:
    """The cause that an answer names, if it does, and what it says was done or concluded."""
    said = list(_sentences(answer))
    causes = [each for each in said if _CAUSE.search(each.text)]
    causes = causes or [each for each in said if _is_under(each, _CAUSE_HEADING)]
    rest = [each for each in said if each not in causes[:1] and not _is_under(each, _OPEN_HEADING)]
    changes = (e for e in rest if _CHANGE.search(e.text) or _is_under(e, _FIX_HEADING))
    first = next(changes, None) if causes else None
    cause = shortened(causes[0].text, chars * 3 // 5) if causes else ""
    return Findings(cause, _joined(rest[rest.index(first) if first else 0 :], chars - len(cause)))


def left_open(answer: str, chars: int) -> str:
    said = _sentences(answer)
    found = [
        each for each in said if _LEFT_OPEN.search(each.text) or _is_under(each, _OPEN_HEADING)
    ]
    return _joined(found, chars)


def shortened(text: str, chars: int) -> str:
    """Cut after a sentence if that keeps over half, and else after a word."""
    if len(text) <= chars:
        return text
    head = text[:chars]
    if (end := max(map(head.rfind, (". ", "? ", "! ")))) > chars // 2:
        return head[: end + 1]
    head = (head.rpartition(" ")[0] or head).rstrip(" ,;:(—-")
    return f"{head}…" + "`" * (head.count("`") % 2)


def _is_under(sentence: Sentence, heading: re.Pattern[str]) -> bool:
    return len(sentence.heading.split()) <= 4 and bool(heading.search(sentence.heading))


def _joined(said: list[Sentence], chars: int) -> str:
    text = shortened(said[0].text, chars) if said else ""
    for each in said[1:]:
        if len(text) + len(each.text) >= chars:
            break
        text += f" {each.text}"
    return text


def _sentences(answer: str) -> Iterator[Sentence]:
    """The statements of a Markdown text, without its code, tables, questions and filler."""
    heading = ""
    for row in _CODE.sub("", answer[:_READ_CHARS]).splitlines():
        line = _BULLET.sub("", row.strip())
        label = _LABEL.match(line)
        if line.startswith("#") or (label and label.end() == len(line)):
            heading = _plain(line).strip("#: ")
            continue
        is_section = label and any(h.search(label[1]) for h in (_CAUSE_HEADING, _FIX_HEADING))
        own, line = (label[1], line[label.end() :]) if label and is_section else (heading, line)
        for part in sentences(_plain(line)) if not line.startswith("|") else ():
            text = _CHEER.sub("", part)
            is_lead_in = text.endswith(":") and len(text.split()) < 2 * _FEWEST_WORDS
            if text.endswith(":") and _OPEN_HEADING.search(text):
                heading = text
            is_statement = len(text.split()) >= _FEWEST_WORDS and not text.endswith("?")
            if is_statement and not is_lead_in and (_CAUSE.search(text) or not _FILLER.match(text)):
                yield Sentence(text if text[-1] in ".!。" else f"{text.rstrip(':;,')}.", own)


def _plain(line: str) -> str:
    return " ".join(_LINK.sub(r"\1", line).replace("**", "").split())
