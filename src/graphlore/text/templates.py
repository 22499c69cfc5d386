"""Remove what an issue template adds to a pasted report, so that the reporter's words lead."""

import re

_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_MARKUP = re.compile(
    r"!\[[^\[\]\n]{0,200}\]\([^()\s]{0,500}\)|</?(?:details|summary|img|br)\b[^<>]{0,500}>"
)
_HEADING = re.compile(r"#{2,6} (.*)|\*\*([^*]+)\*\*:?")
_FORM_LINE = re.compile(r"(?i)[-*] \[(?:x\] |\s\] I\b).*|_No response_|[-=]{3,}")
_CODE_LIKE = re.compile(r"`|\w[_./]\w|[a-z][A-Z]")
_LABEL_WORDS = 5
_LEAST_CHARS = 20


def without_template(text: str) -> str:
    """The text without HTML comments, ticked boxes, images and headings such as "Steps"."""
    if "\n" not in text.strip():
        return text
    lines = _MARKUP.sub("", _COMMENT.sub("", text)).splitlines()
    kept = [line for line in lines if not _is_template(line.strip())]
    if kept == text.splitlines():
        return text
    rest = "\n".join(line for line in kept if line.strip())
    return rest if len(rest) >= _LEAST_CHARS else text


def _is_template(line: str) -> bool:
    if heading := _HEADING.fullmatch(line):
        label = heading[1] or heading[2] or ""
        is_a_label = len(label.split()) <= _LABEL_WORDS or label.endswith("?")
        return is_a_label and not _CODE_LIKE.search(label)
    return bool(_FORM_LINE.fullmatch(line))
