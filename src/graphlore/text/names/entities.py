"""Extract the entities that a text names, such as files, symbols and errors, by their shape.

A wrong entity joins memories that have nothing in common, while a missed one is still found by
keyword. So a word that could be prose is treated as prose.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from graphlore.text.names.commands import INSTALL, installed, is_command
from graphlore.text.names.shapes import is_identifier, is_standard, kind_of, without_location
from graphlore.text.stopwords import STOP_WORDS
from graphlore.text.unicode import nfkc

MAX_ENTITIES = 64
MAX_NAME_CHARS = 256
MAX_CANDIDATES = 200
MAX_WORDS = 6  # of a name in prose

# What takes more than one word to recognise.
_SPAN = re.compile(
    r"(?<!`)(?P<ticks>``?)(?P<code>[^`\n]++)(?P=ticks)(?!`)"
    r"|^[ \t]*+\$ (?P<shell>[A-Za-z./][^\n]*)"
    rf"|{INSTALL.pattern}",
    re.MULTILINE,
)
_SCHEME = r"[A-Za-z][A-Za-z0-9+]{1,20}://"
_WORD = re.compile(
    rf"(?P<url>{_SCHEME}[^\s`<>\"，。]++)"
    r"|(?P<word>[\w@#./\\:~+-]++)"
    r"(?:(?P<call>\((?!e?s\))\)?)|(?P<pin>(?:\[[\w,-]{1,64}\])?(?:[=>]=|(?<=~)=)\d++\.\d))?"
)
_URL = re.compile(rf"{_SCHEME}\S+")
# A password may hold a slash, so after "name:" anything but a port runs to the last "@".
_USERINFO = re.compile(r"(?<=://)(?:[^\s/:@]*+:(?!\d++/)\S*@|[^\s/]*@)")
_SECRET_PARAMETER = re.compile(
    r"[?&#][\w-]*(?:key|token|secret|sig|signature|pass|password|pwd|auth|credential|code)=\S*",
    re.IGNORECASE,
)
_VERSIONED = re.compile(r"(@?[A-Za-z][\w./-]*)(?:@[\^~v]?|[=>~]=)(?:\d+(?:\.[\w*]+)*|latest)")
_PLURAL_ACRONYM = re.compile(r"[A-Z]{2,5}s")
_JOINERS = re.compile(r"[/:+-]|\.\.+")
_UNSPACED = re.compile(r"[^\x00-\u2e7f]+")  # CJK, which runs up against the names in it
_PATH_BACKSLASH = re.compile(r"[\w.:]\\[\w.]")
_WRAPPING = re.compile(r"(?:[` ]|\./)*+")
_WRAPPING_REVERSED = re.compile(r"(?:[` ]|\)\()*+")
_ARTICLE = re.compile(r"(?:(?:the|our) )++(?=\w[\w -]*+\Z)")  # not of a path or a piece of code
_UNSTORABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_CLAUSE_END = re.compile(r"[,;!?()\[\]{}\"“”`。、\n]|[.:](?!\S)")


@dataclass(frozen=True, slots=True)
class Entity:
    name: str  # as written, for display
    kind: str
    key: str  # its identity, whatever the kind


def entity_key(name: str) -> str:
    """What all spellings of `name` share. Punctuation counts, so C, C++ and C# stay apart."""
    key = " ".join(nfkc(nfkc(name).casefold()).split())
    if _PATH_BACKSLASH.search(key):
        key = key.replace("\\", "/")
    start = _matched(_WRAPPING, key)
    end = len(key) - _matched(_WRAPPING_REVERSED, key[::-1])  # searching for an end is quadratic
    key = key[start:end] or key
    bare = key[_matched(_ARTICLE, key) :]
    return key if bare in STOP_WORDS else bare  # as in "The Who"


@lru_cache(maxsize=1 << 14)
def named(name: str, kind: str | None = None) -> Entity:
    """The entity that a user called `name`, with its kind guessed unless it is given."""
    name = " ".join(name.split())
    if not name:
        raise ValueError("an entity's name cannot be blank")
    if len(name) > MAX_NAME_CHARS:
        raise ValueError(
            f"an entity's name is limited to {MAX_NAME_CHARS} characters, "
            f"but {name[:40]!r}… has {len(name):,}"
        )
    if _UNSTORABLE.search(name):
        raise ValueError(f"the entity name {name!r} holds a control character or half an emoji")
    bare = name.strip("` ") or name
    entity = _guess(bare, in_code=bare != name)
    return Entity(entity.name, kind or entity.kind, entity.key)


def extract(text: str) -> list[Entity]:
    """The first MAX_ENTITIES distinct entities in `text`, in order of appearance."""
    shouted = text.isupper() and len(text.split(maxsplit=3)) > 3
    found: dict[str, Entity] = {}
    for entity in _scan(text):
        if shouted and entity.kind == "concept" and entity.name.isalpha():
            continue
        found.setdefault(entity.key, entity)
        if len(found) == MAX_ENTITIES:
            break
    return list(found.values())


def candidates(query: str) -> list[str]:
    """Keys that `query` might name, to look up among known entities; the likeliest first."""
    whole = [query, query.strip().rstrip("?!.")] if len(query) <= MAX_NAME_CHARS else []
    clauses = [_plain_words(clause) for clause in _CLAUSE_END.split(nfkc(query))]
    phrases = (phrase for size in range(1, MAX_WORDS + 1) for phrase in _phrases(clauses, size))
    keys = dict.fromkeys(entity.key for entity in extract(query))
    for name in chain(whole, phrases):
        if len(keys) == MAX_CANDIDATES:
            break
        if _is_storable(key := entity_key(name)):
            keys[key] = None
    return list(keys)


def _plain_words(clause: str) -> list[str]:
    words = clause.casefold().replace("’", "'").split()
    return [word.strip("'‘*").removesuffix("'s") for word in words]


def _phrases(clauses: Iterable[list[str]], size: int) -> Iterator[str]:
    """Runs of `size` words. Stop words may only be inside one, as in "bill of materials"."""
    for words in clauses:
        for start in range(len(words) - size + 1):
            run = words[start : start + size]
            if run[0] not in STOP_WORDS and run[-1] not in STOP_WORDS:
                yield " ".join(run)


def _scan(text: str) -> Iterator[Entity]:
    position = 0
    for span in _SPAN.finditer(text):
        yield from _in_prose(text[position : span.start()])
        position = span.end()
        if code := span["code"] or span["shell"]:
            read = _in_short_code if len(code) <= 64 else _in_code
            yield from read(" ".join(code.split()), bool(span["shell"]))
        else:
            yield from _packages(text, position)
    yield from _in_prose(text[position:])


@lru_cache(maxsize=1 << 14)
def _in_short_code(code: str, is_shell: bool) -> tuple[Entity, ...]:
    return tuple(_in_code(code, is_shell))


def _in_code(code: str, is_shell: bool) -> Iterator[Entity]:
    if _is_storable(code):
        whole = _entity(code, "command") if is_shell else _guess(code, in_code=True)
        if whole.kind == "issue" or any(char.isalpha() for char in whole.name):
            yield whole
        if " " not in code and (whole.kind != "symbol" or is_identifier(whole.key)):
            return
    position = 0
    for install in INSTALL.finditer(code):
        yield from _in_prose(code[position : install.start()])
        position = install.end()
        yield from _packages(code, position)
    yield from _in_prose(code[position:])


def _packages(text: str, start: int) -> Iterator[Entity]:
    return (_entity(name, "package") for name in installed(text, start))


def _in_prose(text: str) -> Iterator[Entity]:
    for chunk in text.split():
        if not (chunk.isalpha() and chunk.islower()):  # most words, and never an entity
            yield from _in_short_chunk(chunk) if len(chunk) <= 64 else _in_chunk(chunk)


@lru_cache(maxsize=1 << 16)
def _in_short_chunk(chunk: str) -> tuple[Entity, ...]:
    return tuple(_in_chunk(chunk))


def _in_chunk(chunk: str) -> Iterator[Entity]:
    for match in _WORD.finditer(chunk):
        word = (match["word"] or "").rstrip(".:~-")
        if match["url"]:
            url = _trim_url(match["url"])
            if _is_storable(url) and _URL.fullmatch(url):
                yield _entity(url, "url")
        elif not 1 < len(word) <= MAX_NAME_CHARS - len("()"):
            continue
        elif match["pin"] and word[0].isalpha():
            yield _entity(word, "package")
        elif _is_call(word.lstrip("."), match["call"]):
            yield _entity(
                f"{word.lstrip('.')}()", "error" if kind_of(word) == "error" else "symbol"
            )
        elif entity := _by_shape(word):
            yield entity
        elif _UNSPACED.search(word):
            yield from _in_prose(_UNSPACED.sub(" ", match.group()))
        elif "@" not in word and not is_standard(word):  # JWT-based, but no part of an address
            yield from filter(None, map(_by_shape, _JOINERS.split(word)))


def _is_call(word: str, brackets: str | None) -> bool:
    """Whether it is `run()` or `db.run(…)`, and not a remark(like this one)."""
    if not brackets or not is_identifier(word):
        return False
    return brackets == "()" or ("." in word and kind_of(word) != "file")


def _by_shape(word: str) -> Entity | None:
    if versioned := _VERSIONED.fullmatch(word):
        return _entity(versioned[1], "package")
    name = word[:-1] if _PLURAL_ACRONYM.fullmatch(word) else without_location(word)
    kind = kind_of(name)
    return _entity(name, kind) if kind else None


def _guess(name: str, *, in_code: bool) -> Entity:
    """The entity for something that is known to be a name, whatever its shape."""
    if _URL.fullmatch(name):
        return _entity(name, "url")
    if " " in name:
        if is_command(name, in_code=in_code):
            return _entity(name, "command")
        path = without_location(name.replace(" ", "_"))
        if not in_code and kind_of(path) == "file" and ("/" in path or "\\" in path):
            return _entity(name[: len(path)], "file")
    elif name.endswith("()"):
        return _entity(name, "symbol")
    elif entity := _by_shape(name):
        return entity
    elif "/" in name and name.islower():
        return _entity(name, "file")
    return _entity(name, "symbol" if in_code else "concept")


def _entity(name: str, kind: str) -> Entity:
    if "://" in name:
        name = _SECRET_PARAMETER.sub("", _USERINFO.sub("", name))
    return Entity(name, kind, entity_key(name))


def _trim_url(url: str) -> str:
    """`url` without the punctuation of the sentence around it."""
    url = url.partition("](")[0].rstrip(".,;:!?'*]}")
    return url if "(" in url else url.rstrip(").,;:!?'*]}")


def _is_storable(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_CHARS and not _UNSTORABLE.search(name)


def _matched(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0
