"""What a memory of kind `commit` says of its commit, in `about` and `meta`."""

import re
from typing import NamedTuple

from graphlore.log.event import Json

_HASH = re.compile(r"[0-9a-f]{40,64}")


class Commit(NamedTuple):
    hash: str
    author: str | None
    files: list[str]  # with both names of a renamed one
    renames: dict[str, str]  # from the old name to the new
    added: list[str]
    removed: list[str]

    @classmethod
    def of(cls, body: Json) -> "Commit | None":
        """None unless `meta` has a commit's hash. Anyone may write `meta`, so it is checked."""
        meta = body.get("meta") if body.get("kind") == "commit" else None
        if not (meta and isinstance(hash := meta.get("hash"), str) and _HASH.fullmatch(hash)):
            return None
        files, author = list(body.get("about", ())), meta.get("author")

        def listed(name: str) -> list[str]:
            paths = meta.get(name)
            return [path for path in paths if path in files] if isinstance(paths, list) else []

        pairs = meta["renames"].items() if isinstance(meta.get("renames"), dict) else ()
        renames = {old: new for old, new in pairs if old in files and new in files}
        name = author if isinstance(author, str) else None
        return cls(hash, name, files, renames, listed("added"), listed("removed"))
