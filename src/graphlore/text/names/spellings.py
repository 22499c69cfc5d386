"""Normalise what people and models type for a key, a kind, an id or a list of names.

Applying a function to its own result changes nothing.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from graphlore.text.names.shapes import kind_of, without_location
from graphlore.text.unicode import nfkc

_NEAR = 0.75  # how alike a mistyped name and the one that was meant are

KINDS = (
    *("decision", "gotcha", "fact", "preference", "procedure", "note", "question", "risk", "rule"),
    *("turn", "fix", "commit", "episode", "summary", "handoff", "checkpoint", "link"),
)
_SINGULAR = {f"{kind}s": kind for kind in KINDS} | {"fixes": "fix", "summaries": "summary"}

_PLACEHOLDERS = {"", "null", "none", "nil", "undefined", "n/a", "unset", "unspecified"}
_PLACEHOLDERS |= {"not applicable", "not set", "not specified", "not provided"}
_QUOTES = "\"'`“”‘’"
_WRAPPING = f"{_QUOTES}<>()[]{{}} \t\r\n"

# Those of `new_id`, whose alphabet lacks i, l, o and u. So hardly any word has this shape.
_ID = r"[a-hjkmnp-tv-z][0-9a-hjkmnp-tv-z]{11}"
_CITATION = r"\d{1,12}:[0-9a-f]{4,64}"
_LABELLED_ID = re.compile(rf"(?:#|(?:id|cite)[:= ] ?)?({_ID}|{_CITATION})", re.IGNORECASE)
_LINE_OF_A_REPLY = re.compile(rf"\s*\[({_ID}) \d{{4}}-\d\d-\d\d[ \]]")
_BETWEEN_IDS = re.compile(r"[\s,;]+")

_KEY_SEPARATOR = re.compile(r"(?<=[^\W_])[\s_.\-–—]++(?=[^\W_])")
_OPENING, _CLOSING = "([{<", ")]}>"
_MOST_WORDS = 3  # in one name of a list. Anything longer is a phrase with a comma in it


def is_placeholder(text: str) -> bool:
    """Whether it only says that there is no value, as "null" and "<none>" do."""
    return text.strip(f"{_WRAPPING}-").lower() in _PLACEHOLDERS


def plain_kind(kind: str) -> str:
    """`decision` for `Decisions`. A kind of the user's own is only put in lower case."""
    kind = kind.strip().lower()
    bare = kind.strip(_QUOTES)
    return _SINGULAR.get(bare, bare if bare in KINDS else kind)


def key_form(key: str) -> str:
    """What `Job-Queue`, `job_queue` and `jobQueue` share. `v1.10` and `v11.0` stay apart."""

    def joined(separator: re.Match[str]) -> str:
        around = separator.string[separator.start() - 1] + separator.string[separator.end()]
        return separator[0].replace("_", "-") if around.isdecimal() else ""

    return _KEY_SEPARATOR.sub(joined, nfkc(key).casefold().strip(f"{_QUOTES} ") or key)


def plain_id(text: str) -> str:
    """The id in `[ID]`, `id: ID` or a whole line of a reply. Other text is left as it is."""
    return _id_in(text) or text


def plain_ids(text: str) -> list[str]:
    """As `plain_id`, for what may be a list such as `[ID], [ID]`."""
    if id := _id_in(text):
        return [id]
    before, _, why = text.partition(": ")  # a review's verdict
    if why and (id := _id_in(before)):
        return [f"{id}: {why}"]
    found = [_id_in(part) for part in _BETWEEN_IDS.split(text) if part.strip(_WRAPPING)]
    return list(filter(None, found)) if all(found) else [text]


def _id_in(text: str) -> str | None:
    bare = text.strip(f"{_WRAPPING}.,*")
    match = _LINE_OF_A_REPLY.match(text) or _LABELLED_ID.fullmatch(bare)
    return match[1].lower() if match else None


def plain_names(text: str, *, is_an_entry: bool) -> list[str]:
    """The files, symbols or topics in `a.py, @src/b.py`. In an entry of a list, two capitalised
    words such as `Acme, Inc.` are one name."""
    words = [word.strip("\"',") for word in text.replace(";", " ").strip("[] ").split()]
    # Each needs a dot, or `docs/old notes.md` would be two.
    if len(words) > 1 and all("." in word and _is_a_file(plain_path(word)) for word in words):
        return [plain_path(word) for word in words]
    parts = _split_at_commas(text)
    if len(parts) > 1 and not any(map(_is_code, parts)):
        is_a_phrase = any(len(part.split()) > _MOST_WORDS or part.isdecimal() for part in parts)
        if is_a_phrase or (is_an_entry and len(parts) == 2 and parts[0][0].isupper()):
            return [text]
    return [plain_path(part) for part in parts]


def _split_at_commas(text: str) -> list[str]:
    """Split at commas and line ends, but not inside brackets or backticks, as in `f(a, b)`."""
    parts, start, depth, in_code = [], 0, 0, False
    for place, char in enumerate(text):
        in_code ^= char == "`"
        depth = max(0, depth + (char in _OPENING) - (char in _CLOSING))
        if char in ",\n" and not (depth or in_code):
            parts.append(text[start:place])
            start = place + 1
    return [part for each in (*parts, text[start:]) if (part := each.strip())]


def _is_code(name: str) -> bool:
    return kind_of(_as_a_file(plain_path(name))) in ("file", "symbol") or name.endswith("()")


def plain_path(name: str) -> str:
    """Without quotes, or the `@` by which agents' clients mention a file. `@types/node` and
    `@cache` keep theirs."""
    path = name.strip("\"'")
    if path.startswith("@"):
        path = path.removeprefix("@").removeprefix("/") if path[1:2] == "/" else path[1:]
    return path if path != name and _is_a_file(path) else name


def _is_a_file(name: str) -> bool:
    return kind_of(_as_a_file(name)) == "file"


def _as_a_file(name: str) -> str:
    return without_location(name.partition("::")[0].strip("`")).replace("*", "x")


def nearest_name(typed: str, names: Iterable[str]) -> str | None:
    """The name that was probably meant.

    It must have the same first letter, as a typo usually does: `reference` is not a slip for
    `preference`.
    """
    alike = [name for name in names if name[:1].lower() == typed[:1].lower()]
    return next(iter(get_close_matches(typed, alike, 1, _NEAR)), None)
