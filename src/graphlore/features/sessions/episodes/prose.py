"""Picks from a task's prompts and answers the few sentences that say what was asked and found."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphlore.features.sessions.episodes.tasks import PLAN
from graphlore.text.sentences import sentences
from graphlore.text.templates import without_template

_READ_CHARS = 8000
# A prompt may wrap a report in instructions that are the same every time.
_REPORT = re.compile(r"<(\w{0,20}(?:issue|description|problem|report)\w{0,20})>")
_REPORT_LABEL = re.compile(
    r"(?im)^[ #*\"-]{0,6}(?:problem[ _]statement|issue(?=\W{0,2}:))[*\"]{0,2}(?::[*\"]{0,2}|\r?$)"
)
_INTERJECTION = re.compile(
    r"(?i)^(?:(?:ok|okay|yes|yeah|yep|sure|well|so|now|also|hmm+|umm+|huh|oh|whoops|great|cool"
    r"|thanks|go ahead|never mind|let'?s)[,.!…]+ ?|(?:ok|okay|so|now) (?!that\b)|[❯>] )+(?=\w)"
)
_BOLD = re.compile(r"(`[^`]*+`)|\*\*")
_CODE = re.compile(r"(?ms)^[ \t]*+```.*?(?:^[ \t]*+```|\Z)|^`★.*?(?:^`─|\Z)")
_TAG = re.compile(r"</?[a-z][a-z_]*>|\[Image[^\]\n]{0,200}\]")
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_BULLET = re.compile(r"^(?:[-*•>✅✓] ++(?:\[[ xX]\] )?|\d{1,2}[.)] )++")
_LABEL = re.compile(r"\*\*([^*\n]{1,40}?)(?::\*\*|\*\*:|\*\*$) *")
_FORM_FIELD = re.compile(
    r"(?i)(?:bug )?(?:description|summary|issue|problem|context|title|report|bug)\W*$"
    r"|(?:describe|what happened|steps|expected|actual|to reproduce|environment|version)\b.{0,30}$"
)

_LEAD_IN = re.compile(
    r"(?i).{0,60}\b(?:this|following|below|an?) (?:\w+ )?(?:issue|bug|report|problem)\b.{0,60}:"
)

_CAUSE_HEADING = re.compile(
    r"(?i)\b(?:cause|diagnosis|wrong)\b|^\W*(?:the |core |real )*(?:problem|issue|bug|why)\W*$"
)
_FIX_HEADING = re.compile(r"(?i)\b(?:fix|solution|changes?|changed|summary|done)\b")
_OPEN_HEADING = re.compile(
    r"(?i)\b(?:next steps?|remaining|still (?:open|to do)|follow-?ups?|to ?do|not done)\b"
)
_CAUSE = re.compile(
    r"(?i)\broot cause(?::| of\b)|\bcaused by\b"
    r"|\bthe (?:\w+ )?(?:issue|problem|bug|cause|culprit|reason)"
    r" (?:was|is)(?! (?:now |fully )?(?:fixed|resolved|solved|real|clear))\b"
    r"|\b(?:fail(?:ed|s|ing)|happen(?:ed|s)|occur(?:red|s)|broke|crashe[ds]) (?:because|when)\b"
)
_ANNOUNCES_CAUSE = re.compile(
    r"(?i)(?:.{0,20}(?:found|here's|see) the (?:root cause|problem|issue|bug)"
    r"|the (?:root cause|problem|issue) (?:is clear|is|was))\W*"
)
_CHANGE = re.compile(
    r"(?i)\bthe (?:fix|solution|change)\b|\bnow \w+s\b|(?:^|[—-] )(?:I(?:'ve| have)? )?"
    r"(?!need|fail|pass|check|review|verifi|test|confirm|expect|bas)[a-z]{3,12}(?<!e)ed\b"
)
_LEFT_OPEN = re.compile(
    r"(?i)\b(?:still (?:fails?|failing|needs?|broken|open)|(?<=\w )not yet (?:\w+ed|done|run)"
    r"|I (?:haven't|have not|didn't|did not|couldn't|could not|wasn't able to)"
    r" (?:yet |been able to )?(?:run|test|verif|fix|implement|updat|add|reproduc)"
    r"|you(?:'ll| will)? (?:still )?need to|remains? to be|left (?:for later|as a follow))"
)
_GIVEN_UP = re.compile(
    r"(?i)\bI (?:(?:first|initially|originally) (?:tried|used)|tried\b.{1,120}\bbut)\b"
    r"|\b(?:my|the) (?:first|initial) (?:approach|attempt|fix)\b.{0,120}"
    r"\b(?:but|failed|broke|didn't|did not|wasn't|was wrong)\b"
)
# Status, offers and narration, which say nothing about the work.
_FILLER = re.compile(
    r"(?i)\W*(?:(?:now,? |first,? )?let(?:'s| me)\b|(?:now )?I(?:'ll| will| can see| see)\b"
    r"|here(?:'s| is| are)\b|would you|want me|shall I|should I|if you|feel free"
    r"|you're (?:\w+ )?right|good (?:catch|point|question|call)"
    r"|(?:all |the |both )?(?:\w+ ){0,4}(?:tests?|checks?|lint|build|CI)"
    r" (?:\w+ ){0,2}(?:pass|clean|green|succe)|committed|pushed|API Error|\d+ passed"
    r"|everything (?:\w+ )?(?:pass|look|work)|all green|tests: .*\b(?:green|pass)"
    r"|(?:just )?type `|the fix is (?:working|on line)"
    r"|(?:the |all )?(?:\w+ ){1,3}(?:is|are|has been|have been) (?:now |successfully )?"
    r"(?:complete|done|ready|resolved|fixed|implemented|in place)\w*\W*$)"
)
# How the work was delivered, and what the user may do next.
_DELIVERY = re.compile(
    r"(?i)\b(?:pushed|merged|committed|rebased|ready (?:for|to))\b|/pull/\d|^\d+ files?\b"
    r"|^(?:you(?:'re| are| can)|got it|to answer|after you)\b"
)
# The list that follows such a line offers choices, and none of them has been carried out.
_OFFERS = re.compile(r"(?i)\?\**$|\b(?:options|choices|approaches|you (?:can|could))\b.{0,30}:\**$")
_IS_ABOUT_A_FAULT = re.compile(r"(?i)\b(?:fix|bug|error|fail|broken|crash|wrong|don't|doesn't)")
_CONTEXT_HEADING = re.compile(r"(?im)^#+ Context\b")
_CHEER = re.compile(r"(?i)^(?:perfect|great|excellent|done|all done|good|ok|okay)\W+")
_FEWEST_WORDS = 5


class Sentence(NamedTuple):
    text: str
    heading: str  # of its section, or its line's label


class Findings(NamedTuple):
    cause: str
    result: str
    tells_a_change: bool = False


def own_words(prompt: str) -> str:
    """A prompt without an issue's template, or the instructions around a pasted report."""
    text = prompt[:_READ_CHARS].removeprefix(PLAN)
    if tag := _REPORT.search(text):
        text = text[tag.end() :].partition(f"</{tag[1]}>")[0].strip() or text
    elif not prompt.startswith(PLAN) and (label := _REPORT_LABEL.search(text)):
        is_a_title = "\n" not in text[: label.start()].strip()  # and not instructions
        text = text if is_a_title else text[label.end() :].strip() or text
    return without_template(text).strip()


def request(prompt: str, chars: int) -> str:
    """The opening of a prompt, on one line. Of a plan or a report, that is its title."""
    text, kept = own_words(prompt), list[str]()
    for row in (_CODE.sub("", text).strip() or text).splitlines():
        line = _plain(_TAG.sub("", row).strip().lstrip("# ")).removeprefix("Plan: ")
        if any(map(str.isalnum, line)) and not (_FORM_FIELD.match(line) or line.startswith("```")):
            if kept and _LEAD_IN.fullmatch(kept[-1]):
                kept.pop()
            kept.append(line)
            if row.startswith("# ") and prompt.startswith(PLAN):
                break
    ended = [line if line[-1] in ".!?:,;" else f"{line}." for line in kept[:-1]]
    opening = _INTERJECTION.sub("", " ".join([*ended, *kept[-1:]]))
    return shortened(opening or " ".join(text.split()), chars)


def subject(answer: str, chars: int) -> str:
    """An answer's first heading, or else its first statement."""
    rows = _CODE.sub("", answer[:_READ_CHARS]).splitlines()
    headings = (_plain(row).strip("# ") for row in rows if row.startswith("#"))
    titles = (heading for heading in headings if len(heading.split()) >= _FEWEST_WORDS)
    return shortened(next(titles, "") or _joined(list(_sentences(answer))[:1], chars), chars)


def findings(answer: str, chars: int) -> Findings:
    """The cause that an answer names, if it does, and what it says was done or concluded."""
    said = [each for each in _sentences(answer) if not _is_under(each, _OPEN_HEADING)]
    causes = [each for each in said if _CAUSE.search(each.text)]
    causes = causes or [each for each in said if _is_under(each, _CAUSE_HEADING)]
    cause = ""
    if causes:  # "The bug is in parse()." needs the sentence after it
        first, *following = said[said.index(causes[0]) :][:2]
        more = [each for each in following if not _tells_a_change(each)]
        cause = _joined([first, *more], chars * 3 // 5, overflows=True)
    rest = [each for each in said if each not in causes[:1] and each.text[:40] not in cause]
    rest = [each for each in rest if not _DELIVERY.search(each.text)]
    rest = [each for each in rest if not _GIVEN_UP.search(each.text)]
    rest = [each for each in rest if not _LEFT_OPEN.match(each.text)]
    start = next((n for n, each in enumerate(rest) if _tells_a_change(each)), None)
    told = rest if start == 1 and not cause else rest[start:]  # "It" may mean the one before
    return Findings(cause, _joined(told, chars - len(cause)), start is not None)


def cause_in_plan(plan: str, chars: int) -> str:
    """The context of a plan for a fix tells what is wrong."""
    if _IS_ABOUT_A_FAULT.search(request(plan, chars)):
        return findings(_CONTEXT_HEADING.sub("# Problem", plan), chars).cause
    return ""


def given_up(answer: str, chars: int) -> str:
    """What the agent says that it tried, and then left."""
    return _joined([each for each in _sentences(answer) if _GIVEN_UP.search(each.text)][:1], chars)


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


def _tells_a_change(sentence: Sentence) -> bool:
    return bool(_CHANGE.search(sentence.text)) or _is_under(sentence, _FIX_HEADING)


def _joined(said: list[Sentence], chars: int, *, overflows: bool = False) -> str:
    """As many whole sentences as fit. With `overflows`, a short start takes part of the next."""
    text = shortened(said[0].text, chars) if said else ""
    for each in said[1:]:
        if len(text) + len(each.text) >= chars:
            is_short = overflows and len(text) < chars // 2
            return shortened(f"{text} {each.text}", chars) if is_short else text
        text += f" {each.text}"
    return text


def _sentences(answer: str) -> Iterator[Sentence]:
    """The statements of a Markdown text, without its code, tables, questions and filler."""
    heading, is_an_offer = "", False
    for row in _CODE.sub("", answer[:_READ_CHARS]).splitlines():
        line = _BULLET.sub("", row.strip())
        if not line or (is_an_offer and line != row.strip()):
            continue
        is_an_offer = line == row.strip() and bool(_OFFERS.search(line)) and line[0] not in "#*"
        label = _LABEL.match(line)
        if line.startswith("#") or (label and label.end() == len(line)):
            heading = _plain(line).strip("#: ")
            continue
        is_section = label and any(h.search(label[1]) for h in (_CAUSE_HEADING, _FIX_HEADING))
        own, line = (label[1], line[label.end() :]) if label and is_section else (heading, line)
        for part in sentences(_BULLET.sub("", _plain(line))) if not line.startswith("|") else ():
            text = _CHEER.sub("", part)
            is_lead_in = text.endswith(":") and len(text.split()) < 2 * _FEWEST_WORDS
            if _ANNOUNCES_CAUSE.fullmatch(text):
                heading = own = "Cause"
                continue
            if text.endswith(":") and _OPEN_HEADING.search(text):
                heading = text
            is_statement = len(text.split()) >= _FEWEST_WORDS and not text.endswith("?")
            if is_statement and not is_lead_in and (_CAUSE.search(text) or not _FILLER.match(text)):
                yield Sentence(text if text[-1] in ".!。" else f"{text.rstrip(':;,')}.", own)


def _plain(line: str) -> str:
    return " ".join(_BOLD.sub(r"\1", _LINK.sub(r"\1", line)).split())
