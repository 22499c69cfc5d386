"""Format a hit as one compact line of text."""

from datetime import date, datetime, time
from typing import Any

from graphlore.index.commit import Commit
from graphlore.index.source_location import SHARED
from graphlore.recall.hits import Hit
from graphlore.text.fence import as_data
from graphlore.text.times.zones import asker_zone, in_zone
from graphlore.text.tokens import clip

_OLD_DAYS = 60
_AUTHOR_TOKENS = 20
_FILES_SHOWN, _FILES_CHARS = 3, 80


def hit_lines(hits: list[Hit], now: datetime, with_authors: bool = False) -> list[str]:
    """One line for each hit.

    Old hits show their age, since a model may not know today's date. An age is left out when the
    line before has the same one.
    """
    ages = [_age((now - hit.memory.at).days) for hit in hits]
    steps = zip(hits, ages, [None, *ages], strict=False)
    return [hit_line(hit, None if age == last else age, with_authors) for hit, age, last in steps]


def hit_line(hit: Hit, age: str | None = None, with_author: bool = False) -> str:
    memory = hit.memory
    author = memory.commit.author if memory.commit and with_author else None
    tags = [
        memory.id,
        _day(memory.at).isoformat(),
        age,
        None if memory.kind in ("note", "turn") else memory.kind,
        memory.commit and memory.commit.hash[:7],
        *(flag for flag in hit.flags if flag != "excerpt"),
        hit.project and f"from {hit.project}",
        author and _as_tag(f"by {clip(author, _AUTHOR_TOKENS)}"),
        _files(memory.commit, hit.gone) if memory.commit else _place(memory.cited_place),
    ]
    speaker = f"{memory.body['speaker']}: " if "speaker" in memory.body else ""
    cut = " …" if "excerpt" in hit.flags and "…" not in hit.text else ""
    return as_data(f"[{' '.join(filter(None, tags))}] {speaker}{hit.text}{cut}")


def _day(at: datetime) -> date:
    """The date in the asker's time zone.

    One that was given with no time is the same in every zone.
    """
    return (at if at.time() == time.min else in_zone(at, asker_zone())).date()


def _place(place: dict[str, Any] | None) -> str | None:
    if place is None:
        return None
    if place["format"] == SHARED:
        return f"the repository's word at {place.get('commit', '')[:7]}"
    path = place["path"] if "repository" in place else place["path"].rpartition("/")[2]
    spot = (
        f":{place['line']}" if "line" in place else f" p.{place['page']}" if "page" in place else ""
    )
    return _as_tag(f"in {path}{spot}")


def _files(commit: Commit, gone: tuple[str, ...]) -> str | None:
    """The first few files that a commit changed, and how many more there are."""
    files = [path for path in commit.files if path not in commit.renames]
    shown = [f"{path} (gone)" if path in gone else path for path in files[:_FILES_SHOWN]]
    while len(shown) > 1 and sum(map(len, shown)) > _FILES_CHARS:
        shown.pop()
    more = f" +{len(files) - len(shown)}" if len(files) > len(shown) else ""
    return _as_tag(f"in {', '.join(shown)}{more}") if shown else None


def _as_tag(text: str) -> str:
    return text.replace("[", "(").replace("]", ")")  # or a path could end the tags


def _age(days: int) -> str | None:
    if days >= 730:
        return f"{days // 365}y old"
    return f"{days // 30}mo old" if days >= _OLD_DAYS else None
