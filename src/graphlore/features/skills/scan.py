"""Run the right scanners on each file of a skill. A file that none can read is a finding too."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from graphlore.features.skills.decisions import Finding
from graphlore.features.skills.folder import File, printable
from graphlore.features.skills.scanners import characters, javascript, markdown, python, shell
from graphlore.features.skills.signs import Sign, Unscannable

Scanner = Callable[[bytes, str], Iterator[Sign]]

_MAX_TEXT_BYTES = 2 * 1024 * 1024
_BY_SUFFIX: dict[str, Scanner] = {
    **dict.fromkeys((".py", ".pyw"), python.scan),
    **dict.fromkeys((".sh", ".bash", ".zsh", ".ksh", ".command"), shell.scan),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), javascript.scan),
    **dict.fromkeys((".ts", ".mts", ".cts", ".tsx"), javascript.scan),
    **dict.fromkeys((".md", ".markdown", ".mdx"), markdown.scan),
}
_BY_INTERPRETER: dict[bytes, Scanner] = {
    rb"\b(?:python[\d.]*|uv)\b": python.scan,
    rb"\b(?:ba|da|z|k)?sh\b": shell.scan,
    rb"\b(?:node|deno|bun)\b": javascript.scan,
}
_OTHER_CODE = {
    *(".rb", ".pl", ".php", ".lua", ".ps1", ".psm1", ".bat", ".cmd", ".vbs", ".fish", ".r"),
    *(".go", ".rs", ".java", ".c", ".swift", ".applescript", ".ipynb", ".pth", ".pkl", ".pickle"),
}
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|%PDF-|wOF[F2]|OTTO|\x00\x01\x00\x00|\x00\x00\x01\x00",
    re.DOTALL,
)


def scan_skill(files: Sequence[File]) -> list[Finding]:
    """A line has at most one finding for each rule."""
    findings: dict[str, Finding] = {}
    contents = {file.name: file.content for file in files if file.sort == "file"}
    for file in files:
        is_history = file.name.startswith(".git/")
        name = ".git" if is_history else file.name
        signs = [Sign("unscanned", 0, "it is a repository")] if is_history else _all(file, contents)
        for rule, line, reason in sorted(signs, key=lambda sign: sign.line):
            id = f"{rule}:{name}:{line}" if line else f"{rule}:{name}"
            findings.setdefault(id, Finding(id, name, printable(reason[:200])))
    return list(findings.values())


def _all(file: File, contents: dict[str, bytes]) -> list[Sign]:
    if file.sort == "link out":
        return [Sign("link-out", 0, f"it leads to {file.content.decode(errors='replace')}")]
    if file.sort == "special":
        return [Sign("unscanned", 0, "it is not a regular file")]
    # A link gives its target another name, and so perhaps another language.
    is_link = file.sort == "link"
    content = contents.get(file.content.decode(errors="replace"), b"") if is_link else file.content
    signs: list[Sign] = []
    try:
        for sign in _signs(file.name, content):
            signs.append(sign)  # those before a failure count as well
    except Unscannable as error:
        signs.append(Sign("unscanned", 0, str(error)))
    return signs


def _signs(name: str, content: bytes) -> Iterator[Sign]:
    scanners = _scanners(name, content)
    if not scanners and _MEDIA.match(content):
        return
    if len(content) > _MAX_TEXT_BYTES:
        raise Unscannable("it is over the limit of 2 MiB for a scan")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Unscannable("it is not text in UTF-8")
    yield from characters.scan(text)
    if scanners <= {markdown.scan}:
        yield from shell.downloads_in(text)
    for scan in sorted(scanners, key=lambda scan: scan.__module__):
        yield from scan(content, name)
    is_script = content.startswith(b"#!") and not _by_interpreter(content)
    if is_script or PurePosixPath(name).suffix.lower() in _OTHER_CODE:
        raise Unscannable("there is no scanner for its language")


def _scanners(name: str, content: bytes) -> set[Scanner]:
    """Both, where its name says one language and its first line another."""
    by_suffix = _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())
    return {*filter(None, [by_suffix, _by_interpreter(content)])}


def _by_interpreter(content: bytes) -> Scanner | None:
    first = content[:256].partition(b"\n")[0] if content.startswith(b"#!") else b""
    return next((scan for name, scan in _BY_INTERPRETER.items() if re.search(name, first)), None)
