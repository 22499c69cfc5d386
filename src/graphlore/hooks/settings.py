"""The few settings that a hook needs at once, read as `graphlore.settings` would read them."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from graphlore.util.text_encoding import decode_text

DEFAULT_TIMEOUT = 4.0
MAX_TIMEOUT = 60.0
SKILL_CHECK = "skill check"  # the step that `skill_gate` turns on

_PREFIX = "GRAPHLORE_"
_OFF = ("0", "off", "f", "false", "n", "no")


def environment() -> dict[str, str]:
    """The settings that variables give, by their names in lower case."""
    return {
        name[len(_PREFIX) :].lower(): value
        for name, value in os.environ.items()
        if value and name.upper().startswith(_PREFIX)
    }


def find_home() -> Path:
    given = environment().get("home")
    return Path(given).expanduser().absolute() if given else default_home()


def default_home() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "graphlore")
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (chosen if chosen.is_absolute() else Path.home() / usual) / "graphlore"


def is_on(home: Path, name: str) -> bool:
    return setting(home, name).lower() not in _OFF


def is_gating_skills(home: Path) -> bool:
    is_asked_for = setting(home, "skill_gate").lower() not in ("", *_OFF)
    return is_asked_for and SKILL_CHECK not in setting(home, "hook_steps_off")


def timeout(home: Path) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(setting(home, "hook_timeout"))) <= MAX_TIMEOUT:
            return seconds
    return DEFAULT_TIMEOUT


def setting(home: Path, name: str) -> str:
    return environment().get(name) or str(in_file(home).get(name, ""))


def parse_config(content: bytes) -> dict[str, object]:
    """The settings in a config.toml, by their names in lower case. Raises ValueError."""
    import tomllib  # late: most homes have no such file

    parsed = tomllib.loads(content.decode("utf-8-sig"))
    return {name.lower(): value for name, value in parsed.items()}


@cache
def in_file(home: Path) -> dict[str, object]:
    try:
        content = (home / "config.toml").read_bytes()
    except OSError:
        return {}
    # A slip anywhere in the file must not open the gate.
    found: dict[str, object] = {"skill_gate": True} if _asks_for_the_gate(content) else {}
    with suppress(ValueError):
        found |= parse_config(content)
    return found


def _asks_for_the_gate(content: bytes) -> bool:
    """Whether a line turns on `skill_gate`, even in a file that cannot be parsed."""
    lines = decode_text(content, "replace").replace("\0", "").lower().split("\n")
    said = (line.partition("#")[0].lstrip(" \t\"'\ufeff") for line in lines)
    return any(each.startswith("skill_gate") and "false" not in each for each in said)
