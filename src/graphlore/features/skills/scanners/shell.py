"""Shell scripts, by their syntax tree."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node

from graphlore.features.skills.scanners.syntax import line_of, parse, require_sound, text_of, walk
from graphlore.features.skills.signs import Sign, leaves_folder

BASH = Language(tree_sitter_bash.language())

_SHELL = re.compile(r"(?:ba|z|da|k|a|fi|c|tc)?sh|pwsh|powershell|iex|invoke-expression")
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|perl|ruby|php")
_DOWNLOADER = re.compile(r"\b(?:curl|wget|fetch|aria2c|nc|ncat|iwr|irm|invoke-webrequest)\b", re.I)
_WRAPPERS = {
    *("sudo", "doas", "env", "command", "builtin", "exec", "nohup", "nice"),
    *("time", "timeout", "xargs", "busybox", "find"),
}
_SOURCES = ("source", ".")
_RUNS_AN_ARGUMENT = re.compile(r"-[a-z]*c[a-z]*|-command")
_EVALUATES_AN_ARGUMENT = re.compile(r"-[a-zA-Z]?[cepr]|--eval|--print|eval")
_LONGEST_LINE = 10_000


def scan(source: bytes, name: str) -> Iterator[Sign]:
    root = parse(BASH, source.replace(b"\r\n", b"\n"))
    for node in walk(root):
        yield from _downloads(node)
        if node.type == "pipeline":
            for command in filter(None, map(_command_of, node.named_children[1:])):
                if _SHELL.fullmatch(_words(command)[0]) and _reads_code_from_stdin(command):
                    yield Sign("shell-call", line_of(command), "text is piped to a shell")
        elif node.type == "command":
            yield from _command(node, name)
    require_sound(root)


def downloads_in(text: str, first_line: int = 1) -> Iterator[Sign]:
    """In prose or a string, where a line at a time is all that can be taken for shell."""
    number = first_line
    for line in re.split(r"(?<![\\|])\n", text.replace("\r\n", "\n")):
        if _DOWNLOADER.search(line):
            # A quote or backtick around a command would make the parser take it for a word.
            for attempt in {line, *re.split("[`'\"]", line)}:
                root = parse(BASH, attempt[:_LONGEST_LINE].encode(errors="replace"))
                for node in walk(root):
                    yield from (sign._replace(line=number) for sign in _downloads(node))
        number += 1 + line.count("\n")


def _downloads(node: Node) -> Iterator[Sign]:
    is_run = False
    if node.type == "pipeline":
        fetched = False
        for stage in node.named_children:
            command = _command_of(stage)
            is_run |= fetched and command is not None and _reads_code_from_stdin(command)
            fetched |= bool(_DOWNLOADER.search(text_of(stage)))
    elif node.type in ("command", "redirected_statement") and (command := _command_of(node)):
        program = _words(command)[0]
        is_run = (program in ("eval", *_SOURCES) or _is_interpreter(program)) and any(
            inner.type.endswith("_substitution") and _DOWNLOADER.search(text_of(inner))
            for inner in walk(node)
        )
    if is_run:
        yield Sign("download-to-shell", line_of(node), "what is downloaded is run")


def _command(node: Node, name: str) -> Iterator[Sign]:
    (program, *arguments), line = _words(node), line_of(node)
    if program == "eval":
        yield Sign("eval", line, "`eval` runs text as code")
    elif "$" in program or "`" in program:
        yield Sign("eval", line, "the command's name is computed")
    elif program in _SOURCES and arguments:
        if re.search("[$`<]", arguments[0]):
            yield Sign("dynamic-import", line, "the file to source is computed")
        elif leaves_folder(arguments[0], name):
            yield Sign("link-out", line, "it sources a file outside the skill")
    elif _SHELL.fullmatch(program):
        if any(map(_RUNS_AN_ARGUMENT.fullmatch, _options(arguments))) or _has_inline_input(node):
            yield Sign("shell-call", line, f"`{program}` is given text to run")
    elif _INTERPRETER.fullmatch(program) and (
        any(map(_EVALUATES_AN_ARGUMENT.fullmatch, _options(arguments) or arguments[:1]))
        or (_has_inline_input(node) and _reads_code_from_stdin(node))
    ):
        yield Sign("eval", line, f"`{program}` is given text to run")


def _words(command: Node) -> list[str]:
    """Without quotes, and from the program that is really run: `sudo -E /bin/sh` is `sh`."""
    parts = [command.child_by_field_name("name"), *command.children_by_field_name("argument")]
    words = [re.sub(r"""["'\\]""", "", text_of(part)) for part in parts]
    programs = [word.rpartition("/")[2].lower().removesuffix(".exe") for word in words]
    start = 0
    if programs[0] in _WRAPPERS:
        runners = (n for n, word in enumerate(programs) if word == "eval" or _is_interpreter(word))
        start = next(runners, 0)
    return [programs[start], *words[start + 1 :]]


def _command_of(stage: Node) -> Node | None:
    return next((node for node in walk(stage) if node.type == "command"), None)


def _is_interpreter(program: str) -> bool:
    return bool(_SHELL.fullmatch(program) or _INTERPRETER.fullmatch(program))


def _reads_code_from_stdin(command: Node) -> bool:
    """`python3 -m json.tool` and `bash tidy.sh` take it as data."""
    program, *arguments = _words(command)
    if program in _SOURCES or "/dev/stdin" in arguments or {"-", "-s"} & {*_options(arguments)}:
        return _is_interpreter(program) or program in _SOURCES
    if _SHELL.fullmatch(program):
        return not any(word.endswith(("sh", ".ps1")) for word in arguments)
    return _is_interpreter(program) and arguments == _options(arguments)


def _options(arguments: list[str]) -> list[str]:
    """Those before the first operand; later ones are the script's own."""
    operands = (n for n, word in enumerate(arguments) if not word.startswith("-"))
    return arguments[: next(operands, len(arguments))]


def _has_inline_input(command: Node) -> bool:
    outer = command.parent
    around = outer.named_children if outer and outer.type == "redirected_statement" else []
    redirects = (*command.named_children, *around)
    return any(node.type in ("heredoc_redirect", "herestring_redirect") for node in redirects)
