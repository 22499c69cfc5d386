"""Tell what a single word names from its shape: a file, a symbol, an error, or nothing."""

import re

from graphlore.text.stopwords import STOP_WORDS


def _words(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


_EXTENSIONS = _words("""
    bash bat bazel bzl c cc cfg cjs clj cmake conf cpp crt cs csproj css csv cxx cypher dart db dll
    erl ex exe exs gif go gradle graphql gz h hcl hpp hs htm html ini ipynb jar java jpeg jpg js
    json jsonl jsx kt kts lock lua md mdx mjs mod nix onnx parquet pdf pem php png proto ps1 py pyi
    rb rs rst sass scala scss sh snap sql sqlite svelte svg swift tar tf toml ts tsv tsx txt vue
    wasm whl xml yaml yml zig zip zsh
""")
_FILE_NAMES = _words("Dockerfile Gemfile Jenkinsfile Justfile Makefile Procfile LICENSE README")
_FOLDERS = _words("src lib libs bin cmd pkg docs tests crates packages scripts node_modules")
_NOT_FILES = _words("node.js next.js nuxt.js vue.js react.js three.js d3.js express.js chart.js")
_LANGUAGES = _words("c++ c# f# .net asp.net objective-c")

# Written like tickets (PROJ-123), but the number is a size, a version or a standard.
_NOT_PROJECTS = _words("""
    AES AGPL ARM BSD CC COVID CP CRC ECMA ES FIPS GMT GPL GPT HTTP IEC IEEE ISO LGPL MD MPL PEP PG
    PKCS RFC RSA SHA SHA2 SHA3 SSL TLS UCS USB UTC UTF WCAG X86
""")
# Capitals that shout, label or chat, rather than abbreviate a name.
_NOT_ACRONYMS = STOP_WORDS | _words("""
    ok okay yes am pm ps aka asap btw fyi imo imho fwiw otoh iirc afaik lol omg wow tbh tldr
    etc vs na tbd todo fixme hack xxx note nb warn info debug error fatal fail pass true false null
    none never stop wait done new old big huge love best good great bad free real super now up down
    off out one two use run get put post set add fix bug make keep read need still first last next
    may dont hey hi oh please help way lot same exact ever even yet own lgtm wip eg ie
    high low left right top red green blue bold wild idle open close pause begin end start live
    needs fails fixes fixed wrong cause root scope state cost team card gate hook name text file
    data type value key list line time date size total step plan task test code user app web dev
    join union group order limit like count sum case cast cross inner outer table index drop alter
    check unset empty int float bool foo bar baz yyyy mm dd hh
""")

_LOCATION = re.compile(r"(?::\d{1,9}(?:[:-]\d{1,9})?|#L\d{1,9}(?:-L?\d{1,9})?)\Z")
_PATH = re.compile(r"(?:[A-Za-z]:|~)?[\w.@+/-]+")
_ROOTED = re.compile(r"(?:\.{1,2}/|~/|[A-Za-z]:/|/[\w.-]+/|\.[a-z]+/)[./]*[^\W\d]")
_DOTFILE = re.compile(r"\.(?:env(?:\.\w+)?|git[a-z]*|[a-z_]+(?:rc|ignore|config|-version))")
_ERROR = re.compile(
    r"(?:\w+(?:\.|::))*[A-Z][A-Za-z0-9]*(?:Error|Exception|Warning)"
    r"|E\d{3,4}|(?:TS|CS|LNK|MSB)\d{4,5}|ORA-\d{5}|ERR_[A-Z0-9_]+"
    r"|E(?:CONN|ADDR|HOST|NET|NOT|AI_)[A-Z]{3,}"
    r"|E(?:ACCES|AGAIN|BADF|BUSY|EXIST|FAULT|INTR|INVAL|IO|ISDIR|LIFECYCLE|LOOP|[MN]FILE|PERM|PIPE"
    r"|NAMETOOLONG|NO(?:BUFS|DEV|ENT|EXEC|MEM|SPC|SYS)|RESOLVE|ROFS|SRCH|TIMEDOUT|WOULDBLOCK|XDEV)"
    r"|SIG(?:ABRT|BUS|FPE|HUP|ILL|INT|KILL|PIPE|SEGV|TERM)"
)
_FLAG = re.compile(r"--[A-Za-z][\w-]+")
_SCOPED_PACKAGE = re.compile(r"@[a-z0-9][\w.-]*/[a-z0-9][\w.-]*")
_ISSUE = re.compile(r"(?:[\w.-]+/[\w.-]+)?#[1-9]\d{0,5}|CVE-\d{4}-\d+")
_TICKET = re.compile(r"([A-Z][A-Z0-9]{1,9})-\d{1,6}")
_ACRONYM = re.compile(r"[A-Z]{2,5}\d{0,2}|S3")
_QUALIFIED = re.compile(r"[A-Za-z_]\w*+(?:(?:\.|::)[A-Za-z_]\w*+)*+", re.ASCII)
_SNAKE = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|\A__\w+__\Z")
_HUMPS = re.compile(r"[a-z]\d*[A-Z]|[A-Z]{2}[a-z]{2}")
_RANDOM = re.compile(r"\d[A-Za-z]+\d+[A-Za-z]+\d|(?:[a-z][A-Z]+){4}")  # a key or a hash


def kind_of(word: str) -> str | None:
    """The kind of thing `word` names, or None if it could as well be prose."""
    if word.lower() in _LANGUAGES or word.lower() in _NOT_FILES:
        return "concept"
    if _SCOPED_PACKAGE.fullmatch(word):
        return "package"
    if _FLAG.fullmatch(word):
        return "flag"
    if _ERROR.fullmatch(word):
        return "error"
    if _is_issue(word):
        return "issue"
    if _is_file(word):
        return "file"
    if _is_symbol(word):
        return "symbol"
    return "concept" if _is_acronym(word) else None


def without_location(word: str) -> str:
    """`src/app.py` for `src/app.py:12`; what is not a place in a file is left alone."""
    path = _LOCATION.sub("", word)
    return path if path != word and _is_file(path) else word


def is_standard(word: str) -> bool:
    """Whether `word` is like UTF-8 or SHA-256, whose halves mean nothing apart."""
    return bool(_TICKET.fullmatch(word)) and not _is_issue(word)


def is_identifier(word: str) -> bool:
    """Whether `word` is a name in code, perhaps qualified: `a`, `a.b` or `a::b`."""
    return bool(_QUALIFIED.fullmatch(word))


def _is_file(word: str) -> bool:
    path = word.replace("\\", "/")
    if not _PATH.fullmatch(path):
        return False
    *folders, name = path.split("/")
    stem, _, extension = name.rpartition(".")
    if name in _FILE_NAMES or _DOTFILE.fullmatch(name):
        return True
    if stem.strip(".") and extension in _EXTENSIONS:
        return name.lower() not in _NOT_FILES or not name[0].isupper()
    if not folders or not any(char.isalpha() for char in path):
        return False
    # A slash alone proves nothing: and/or, TCP/IP, km/h, w/.
    return bool(
        _ROOTED.match(path)
        or folders[0] in _FOLDERS
        or (not name and len(folders) > 1)
        or (len(stem) > 1 and extension.isalpha() and extension.islower() and len(extension) < 5)
    )


def _is_issue(word: str) -> bool:
    if ticket := _TICKET.fullmatch(word):
        return ticket[1] not in _NOT_PROJECTS
    return word != "#1" and bool(_ISSUE.fullmatch(word))  # "my #1 fan"


def _is_symbol(word: str) -> bool:
    if len(word) < 3 or not is_identifier(word):
        return False
    if "::" in word or _SNAKE.search(word):
        return True
    return len(word) > 3 and bool(_HUMPS.search(word)) and not _RANDOM.search(word)


def _is_acronym(word: str) -> bool:
    return bool(_ACRONYM.fullmatch(word)) and word.lower() not in _NOT_ACRONYMS
