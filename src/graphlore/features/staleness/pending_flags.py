"""Placeholders for flags that a team server cannot work out, since it cannot see the code.

The server writes a placeholder, so that the token budget counts it. The client replaces it with the
real flag, or removes it.
"""

import re
from collections.abc import Mapping
from typing import Any

PENDING = "unmerged?"  # no verdict takes more tokens

_IN_A_LINE = re.compile(rf"(\[([a-z0-9]{{12}}) \d{{4}}-.*?) {re.escape(PENDING)}")

Verdicts = Mapping[str, str | None]  # by memory id


def text_with_verdicts(text: str, verdicts: Verdicts) -> str:
    def settle(match: re.Match[str]) -> str:
        if match[2] not in verdicts:
            return match[0]
        return " ".join(filter(None, [match[1], verdicts[match[2]]]))

    return _IN_A_LINE.sub(settle, text)


def json_with_verdicts(value: Any, verdicts: Verdicts) -> Any:
    if isinstance(value, list):
        return [json_with_verdicts(item, verdicts) for item in value]
    if not isinstance(value, dict):
        return value
    value = {
        name: v if name == "meta" else json_with_verdicts(v, verdicts) for name, v in value.items()
    }
    if PENDING in (flags := value.get("flags") or ()):
        verdict = verdicts.get(value.get("id", ""))
        value["flags"] = list(filter(None, (verdict if f == PENDING else f for f in flags)))
    return value
