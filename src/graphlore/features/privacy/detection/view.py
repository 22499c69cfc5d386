"""Normalises a text for scanning, and maps positions back to the original.

Colour codes are removed, escapes are decoded, and words for `password` are put into English.
"""

import re
from bisect import bisect_right

Span = tuple[int, int]

# An escaped quote stays apart from a plain one, so that it closes only a string of its own depth.
INNER_QUOTE, INNERMOST_QUOTE = "\x01", "\x02"

_COLOUR = r"(?:\x1b|\\{1,4}(?:u001[bB]|x1[bB]|033|e)|\^\[)(?:\[[\d;:?]{0,40}[A-Za-z]|\(B)"
_ESCAPE = (
    r"""\\{1,7}(?:["'/nrt]|u00[2-3][0-9a-fA-F]|\r?\n)"""
    r"""|%3D(?=\w)|%26(?=\w+%3D)|&(?:quot|amp|lt|gt|#34|#39);"""
)
_PASSWORD = r"(?:密码|密碼|パスワード|비밀번호|[Пп]ароль|[Cc]ontraseña|[Mm]ot de passe)(?= ?[:：=])"
_OPENINGS = ("\\", "\x1b", "&", "^[", "%3D", "ot de passe")
_MEANINGS = {
    "%3D": "=",
    "%26": "&",
    # An escaped line end is a CR, which ends a line but not a quoted string.
    **dict.fromkeys("nr", "\r"),
    **dict.fromkeys(("\n", "\r\n"), " "),
    **dict.fromkeys(("&quot;", "&#34;"), INNER_QUOTE),
    **dict.fromkeys(("'", "&#39;"), "'"),
    "t": "\t",
    "/": "/",
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
}


class View:
    def __init__(self, original: str) -> None:
        self.text = original
        self._starts, self._shifts = [0], [0]  # from each start on, the original is so far ahead
        if not original.isascii() or any(sign in original for sign in _OPENINGS):
            self.text = re.sub(f"({_COLOUR})|({_PASSWORD})|{_ESCAPE}", self._replace, original)
        self._original = original

    def in_original(self, span: Span) -> Span:
        """Colour codes on either side of the span stay outside it."""
        start, last = self._position(span[0]), self._position(span[1] - 1)
        escape = re.compile(_ESCAPE).match(self._original, last)
        return start, escape.end() if escape else last + 1

    def _position(self, index: int) -> int:
        return index + self._shifts[bisect_right(self._starts, index) - 1]

    def _replace(self, found: re.Match[str]) -> str:
        meaning = "" if found[1] else "password" if found[2] else _meaning(found[0])
        start = found.start() - self._shifts[-1] + len(meaning)
        self._starts.append(start)
        self._shifts.append(found.end() - start)
        return meaning


def _meaning(escape: str) -> str:
    code = escape.lstrip("\\")
    if code == '"':
        return INNER_QUOTE if escape == '\\"' else INNERMOST_QUOTE
    return chr(int(code[1:], 16)) if code[0] == "u" else _MEANINGS[code]
