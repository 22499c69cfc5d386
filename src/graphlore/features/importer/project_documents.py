"""Which files describe a project, and when git says their passages were written."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from graphlore.checkout.git import git_bytes
from graphlore.errors import InvalidInput
from graphlore.features.importer.readers import prose
from graphlore.features.importer.readers.format import Document

_PROSE = rf"(?:{'|'.join(map(re.escape, prose.SUFFIXES))})"
# The most useful first. Each is matched against a whole path, in any letter case.
_SORTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:\.github/)?readme{_PROSE}?",
        r"(?:\.claude/)?(?:agents|claude|gemini)\.md|\.(?:cursor|windsurf|cline)rules"
        r"|\.github/(?:copilot-instructions|instructions/.+)\.md|\.(?:cursor|claude)/rules/.+\.mdc?",
        rf"(?:\.github/)?(?:contributing|development|developing|hacking|architecture){_PROSE}?",
        rf"(?:changelog|changes|history|news|releases|release[-_]?notes){_PROSE}?",
        r"(?:\.github/)?(?:upgrad(?:e|ing)|migrat(?:ion|ing)|troubleshooting|faq|building|testing"
        r"|install(?:ation|ing)?|releas(?:e|ing)|maintain(?:ers|ing)|security|design|governance"
        r"|support|pull_request_template)\.(?:md|rst|adoc)",
        r".+/(?:agents|claude|gemini)\.md",
        rf"(?:docs?|documentation)/.+{_PROSE}",
    )
]
_LEFT_OUT = re.compile(
    r"(?:^|/)(?:_build|_static|_templates|fixtures|testdata|node_modules|vendor)/"
    r"|/(?:requirements|constraints|robots|cmakelists|llms|spelling)[^/]*\.txt$|/graphlore\.mdc$",
    re.IGNORECASE,
)
_BLAMED_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$|^author-time (\d+)$", re.MULTILINE)


def project_documents(paths: Iterable[str]) -> list[str]:
    """Those of a repository's paths that are its documents, the most useful first."""
    found = [
        (sort, len(PurePosixPath(path).parts), path)
        for path in paths
        if (sort := _sort_of(path)) is not None and not _LEFT_OUT.search(path)
    ]
    return [path for *_, path in sorted(found)]


def _sort_of(path: str) -> int | None:
    return next((n for n, pattern in enumerate(_SORTS) if pattern.fullmatch(path)), None)


def dated_by_git(document: Document, path: Path) -> Document:
    """Date each passage by the latest commit among its lines. An uncommitted one holds from now.

    Nobody asked for this file by name, so its front matter cannot make a rule of the user's.
    """
    times = _times_of_lines(path) if document.passages else {}
    now, passages = time.time(), []
    for passage in document.passages:
        first = passage["line"]
        lines = range(first, first + max(1, passage["text"].count("\n")))
        latest = max(times.get(line, now) for line in lines if line == first or line in times)
        at = datetime.fromtimestamp(latest, UTC) if latest < now else None
        kind = {"kind": "note"} if passage.get("kind") == "rule" else {}
        passages.append({"at": at} | passage | kind)
    return document._replace(passages=passages)


def _times_of_lines(path: Path) -> dict[int, float]:
    """When each line was written, in Unix seconds. Empty if git cannot tell."""
    try:
        blame = git_bytes(path.parent, "blame", "--incremental", "-w", "--", path.name)
    except InvalidInput:
        return {}
    written: dict[bytes, float] = {}
    runs: list[tuple[bytes, int, int]] = []
    for commit, first, count, seconds in _BLAMED_LINE.findall(blame):
        if commit:
            runs.append((commit, int(first), int(count)))
        elif runs[-1][0].strip(b"0"):  # all zeros stand for lines that are not committed
            written[runs[-1][0]] = int(seconds)
    return {
        line: written.get(commit, float("inf"))
        for commit, first, count in runs
        for line in range(first, first + count)
    }
