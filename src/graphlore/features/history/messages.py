"""Reduces a commit's message and author to what is worth remembering."""

import re

from graphlore.text.names.entities import MAX_NAME_CHARS

# Who took part, and the ids of review tools. `Fixes: #12` and `BREAKING CHANGE: …` say something.
_TRAILER = re.compile(
    r"(?:(?:[a-z]++-){1,4}(?:by|with)|b?cc|change-id|git-svn-id|former-commit-id|ghstack-[a-z-]++"
    r"|reviewed-on|reviewed by|reviewers?|subscribers|approved by|auto-submit|commit-queue"
    r"|(?:run-)?trybot(?:-[a-z]++)?|luci-trybot-result|[a-z]++-(?:rev-?id|source-id|commit-position)"
    r"|differential revision):\s",
    re.IGNORECASE,
)
# `git merge --squash` names each commit's author, and indents its message with its trailers.
_AUTHOR = re.compile(r"(?:Author|From): [^<]*+<[^@>]++@[^>]++>\s*+$")
_BOILERPLATE = re.compile(
    r"\(cherry picked from commit [0-9a-f]++\)$"
    r"|\W{0,4}(?:Generated|Created|Made) (?:with|by|using) \[[^\]]++\]\(https?:\S++$"
    r"|\[(?:skip ci|ci skip|no ci)\]$"
)
_RULE = re.compile(r"-{3,}+")  # a squashed pull request has one above its trailers
_BLANK_LINES = re.compile(r"\n{3,}")
_BOT = re.compile(r"(?:^|[\s\[_-])(?:bot|robot)\]?$|^dependabot|^renovate\b|^github.actions", re.I)
# Where the generated part of a dependency update starts.
_GENERATED = re.compile(
    r"^(?:Bumps |Updates `|Updates the requirements|updated-dependencies:|updates:$|<details>"
    r"|This PR contains the following|for more information, see https://pre-commit\.ci)",
    re.MULTILINE,
)


def without_boilerplate(message: str, author: str | None = None) -> str:
    """The message without its trailers, and without the body that a bot generated."""
    subject, _, body = message.strip().partition("\n")
    is_an_update = "\nupdated-dependencies:" in body or is_bot(author or "")
    if is_an_update and (generated := _GENERATED.search(body)):
        body = body[: generated.start()]
    lines = body.split("\n")
    kept = [line for line in lines if not (_is_trailer(line) or _BOILERPLATE.match(line))]
    while kept and (not kept[-1].strip() or _RULE.fullmatch(kept[-1])):
        kept.pop()
    text = "\n".join([subject, *kept])
    return (text if len(kept) == len(lines) else _BLANK_LINES.sub("\n\n", text)).strip()


def _is_trailer(line: str) -> bool:
    """In lower case, `group-by: …` is likelier to be prose, unless it has an address or an id."""
    line = line.lstrip() if "@" in line else line
    if _AUTHOR.match(line):
        return True
    found = _TRAILER.match(line)
    return found is not None and (line[0].isupper() or "@" in line or "-id:" in found[0])


def is_bot(author: str) -> bool:
    return _BOT.search(author) is not None


def person(author: str) -> str | None:
    """The author's name without any address. None if nothing else was given."""
    words = "".join(char if char.isprintable() else " " for char in author).split()
    name = " ".join(word for word in words if "@" not in word[1:])
    name = name or next((word.partition("@")[0].strip("<(\"'") for word in words), "")
    return name[:MAX_NAME_CHARS].strip() or None
