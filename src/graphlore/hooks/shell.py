"""Splits a shell command line into its commands, far enough to tell what each is there for."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

PIPES = ("|", "|&")

_HERE_DOCUMENT = r"""(?<!<)<<-?[ \t]*+\\?["']?([A-Za-z_]\w*)"""
_QUOTED = r"""'[^']*+'?|"(?:[^"\\]|\\.)*+"?"""
_TOKEN = (
    r"(?s)\\\r?\n|#[^\n]*+|(?P<redirect>\d?(?:>>?|<{1,3})&?|&>>?)|(?P<operator>&&|\|[|&]?|[;&\n])"
    rf"""|(?P<word>(?:{_QUOTED}|\\.|\$\([^()]*+\)|[^\s'"\\;&|<>()])++)"""
)
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "{", "time")
_SHELLS = ("sh", "bash", "zsh", "dash")
_MOST_NESTED = 3
_PLUMBING = r"(?:cd|pushd|popd|export|set|source|\.|echo|printf|true|:|sleep|for|done|fi|\})(?: |$)"
_LOOKING = (
    r"(?:cat|head|tail|nl|less|sed|awk|cut|tr|jq|wc|ls|tree|stat|file|find|e?grep|rg|sort|uniq|tee"
    r"|test|\[|git (?:diff|log|show|grep|status)|Get-Content|Get-ChildItem|Select-\w+|Out-\w+)"
    r"(?: |$)"
)
_IN_PLACE = r"-[A-Za-z0-9]{0,3}i|--in-place"


class Command(NamedTuple):
    words: list[str]  # without quotes, redirections, or variables set before the program
    text: str  # as it was written, less the redirections of its output
    outputs: list[str]  # the files that it is redirected to
    then: str  # the operator after it, with `;` for a new line; empty for the last

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    @property
    def is_plumbing(self) -> bool:
        """Whether it only prepares for other commands, or prints a label between them."""
        return not self.words or bool(re.match(_PLUMBING, " ".join(self.words[:2])))

    @property
    def is_setup(self) -> bool:
        """Whether it is preparation that cannot fix a failure, unlike `export` or `source`."""
        return self.program in ("cd", "pushd", "set", "echo", "sleep") and self.then not in PIPES

    @property
    def only_looks(self) -> bool:
        """Whether it only shows or filters existing text."""
        return bool(re.match(_LOOKING, " ".join(self.words[:2]))) and not self._edited_in_place()

    @property
    def written(self) -> list[str]:
        """The files that it evidently edits. A program's redirected log is not one of them."""
        operands = [word for word in self.words[1:] if not word.startswith("-")]
        if self.program in ("echo", "printf", "cat"):
            files = self.outputs
        elif self.program in ("mv", "rm", "touch"):
            files = operands
        else:
            files = operands[-1:] if self.program == "cp" else self._edited_in_place()
        return [file for file in files if file and not re.search(r"^/dev/|^~|[$`*?]", file)]

    def _edited_in_place(self) -> list[str]:
        if self.program not in ("sed", "perl"):
            return []
        if not any(re.match(_IN_PLACE, word) for word in self.words):
            return []
        pairs = zip(self.words, self.words[1:], strict=False)
        scripted = [(word, before) for before, word in pairs if word and not word.startswith("-")]
        files = [word for word, before in scripted if not re.fullmatch(r"-[a-z]*e", before)]
        return files if len(files) < len(scripted) else files[1:]  # else the first is the script


def commands(line: str, depth: int = 0) -> list[Command]:
    """Split a line into commands. Brackets are ignored, and `sh -c` is replaced by its script."""
    found: list[Command] = []
    for command in _split(_without_here_documents(line)):
        has_script = len(command.words) == 3 and command.words[1] in ("-c", "-lc")
        is_nested = command.program in _SHELLS and has_script and depth < _MOST_NESTED
        *first, last = (is_nested and commands(command.words[2], depth + 1)) or [command]
        found += [*first, last._replace(then=command.then)]
    if found and found[-1].then == ";":
        found[-1] = found[-1]._replace(then="")
    return found


def written_by(line: str, cwd: str) -> list[str]:
    """The files that a command line evidently edits, as paths from `cwd`."""
    folder, files, fed_by = "", [], ""
    for command in commands(line):
        if command.program == "cd" and len(command.words) == 2:
            target = command.words[1].rstrip("/")
            if not cwd.endswith(f"/{target}"):  # a client may report the folder after the `cd`
                folder = posixpath.join(folder, target)
        written = command.written
        if command.program == "tee" and fed_by in ("", "echo", "printf", "cat"):
            written = [word for word in command.words[1:] if not word.startswith(("-", "/dev/"))]
        files += [posixpath.join(folder, file) for file in written]
        fed_by = command.program if command.then in PIPES else ""
    return list(dict.fromkeys(files))


def _split(line: str) -> Iterator[Command]:
    written: list[str] = []
    inputs: list[str] = []
    outputs: list[str] = []
    redirect = ""
    for token in re.finditer(_TOKEN, f"{line}\n"):
        if token["word"] and redirect:
            if redirect in (">", ">>"):
                outputs.append(_unquoted(token["word"]))
            elif redirect.startswith("<"):
                inputs.append(f"{redirect}{token['word']}")
        elif token["word"]:
            written.append(token["word"])
        elif token["operator"] and written:
            yield _command(written, inputs, outputs, token["operator"].replace("\n", ";"))
            written, inputs, outputs = [], [], []
        redirect = token["redirect"] or ""
    if written:  # a quote was never closed
        yield _command(written, inputs, outputs, "")


def _command(written: list[str], inputs: list[str], outputs: list[str], then: str) -> Command:
    programs = (
        n for n, word in enumerate(written) if word not in _KEYWORDS and not re.match(r"\w+=", word)
    )
    words = [_unquoted(word) for word in written[next(programs, len(written)) :]]
    return Command(words, " ".join(written + inputs), outputs, then)


def _unquoted(word: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:].removesuffix(quoted[0][0]), word)


def _without_here_documents(line: str) -> str:
    kept, end = [], None
    for row in line.split("\n"):
        if end is None:
            kept.append(row)
            end = opened[1] if (opened := re.search(_HERE_DOCUMENT, row)) else None
        elif row.strip() == end:
            end = None
    return "\n".join(kept)
