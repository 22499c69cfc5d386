"""Match file patterns, such as `src/auth/*.py`. Only `*` makes one: `[id].tsx` is a file's name."""

import re
from fnmatch import fnmatchcase

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_NOT_LITERAL = re.compile(r"\{[^{}]*\}|[*?/]")
_MOST_FOLDERS = 8


def is_glob(name: str) -> bool:
    return "*" in name and " " not in name and ("/" in name or "." in name)


def matches(pattern: str, path: str) -> bool:
    """`**` crosses folders, and a pattern with no `/` is for a file's name in any folder. One
    choice such as `{ts,tsx}` is read."""
    pattern = pattern if "/" in pattern else f"**/{pattern}"
    if choice := _CHOICE.search(pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return any(_matches(before + each + after, path) for each in choice[1].split(","))
    return _matches(pattern, path)


def _matches(pattern: str, path: str) -> bool:
    names, reached = path.split("/"), {0}  # how many of the names have been matched
    for part in pattern.rstrip("/").replace("[", "[[]").split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
    # A last `*` or `/` also stands for what is in those folders.
    return len(names) in reached or (bool(reached) and pattern.endswith(("/*", "/")))


def literal_part(pattern: str) -> str:
    """The longest text that is in every path that it matches."""
    return max(_NOT_LITERAL.split(pattern), key=len)


def usual_patterns(path: str) -> list[str]:
    """The patterns that people usually write for a file, by which it can be looked up."""
    *folders, name = path.split("/")
    endings = ["*", f"*.{name.rpartition('.')[2]}"] if "." in name else ["*"]
    here = "".join(f"{folder}/" for folder in folders)
    found = [f"{start}{ending}" for start in ("", "**/", here) for ending in endings[1:]]
    for depth in range(1, min(len(folders), _MOST_FOLDERS) + 1):
        folder = "/".join(folders[:depth])
        found += [f"{folder}/*", f"{folder}/**", *(f"{folder}/**/{ending}" for ending in endings)]
    return found
