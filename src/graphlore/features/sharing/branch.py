"""Reads the shared memories from a branch in git, never from the working tree."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from graphlore.checkout.git import ask_git, git_bytes, run_git
from graphlore.checkout.identity.choice import project_of
from graphlore.checkout.repository import USUAL_TRUNKS
from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.format import decode
from graphlore.features.importer.revise import Passage
from graphlore.features.privacy.masking import redact, redact_name
from graphlore.features.sharing import file_format
from graphlore.features.sharing.file_format import (
    FOLDER,
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_FOLDER_BYTES,
)
from graphlore.features.sharing.snapshot import MAX_FOLLOWS, SharedFile, Snapshot
from graphlore.settings import Settings
from graphlore.util.validation import describe

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/origin/"


class Reading(NamedTuple):
    snapshot: Snapshot | None
    problems: list[str]


class Branch:
    """The default branch, unless set otherwise, so that unmerged pull requests have no effect."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self._is_for_a_team = settings.server is not None
        self._chosen = settings.shared_branch
        default = self._chosen or ask_git(root, "symbolic-ref", "--quiet", f"{_REMOTE}HEAD")
        self._names = [default.removeprefix(_REMOTE)] if default else []
        if not self._chosen:  # after origin renames its default branch, a clone still names the old
            self._names += [name for name in USUAL_TRUNKS if name not in self._names]

    def watched(self) -> list[str]:
        """Git's own files, of which one changes whenever the branch moves."""
        refs = [start + name for name in self._names for start in (_LOCAL, _REMOTE)]
        refs += ["HEAD", f"{_REMOTE}HEAD", "packed-refs", "reftable/tables.list"]
        refs += filter(None, [ask_git(self.root, "symbolic-ref", "--quiet", "HEAD")])
        options = (part for ref in refs for part in ("--git-path", ref))
        paths = run_git(self.root, "rev-parse", *options).splitlines()
        return [str(self.root / path) for path in paths]

    def ref(self) -> str | None:
        if self._chosen == "HEAD":
            return "HEAD"
        refs = [start + name for name in self._names for start in (_LOCAL, _REMOTE)]
        found = run_git(self.root, "for-each-ref", "--format=%(refname)", *refs).splitlines()
        for name in self._names:
            local, remote = _LOCAL + name, _REMOTE + name
            if local in found and remote in found:
                # A team server gets only what has been pushed.
                is_behind = ask_git(self.root, "rev-list", "-1", f"{local}..{remote}", "--")
                return remote if is_behind or self._is_for_a_team else local
            if local in found or remote in found:
                return local if local in found else remote
        # CI often has one commit and no branch. It may be a pull request, so no server gets it.
        return None if self._chosen or self._is_for_a_team else "HEAD"

    def read(self, previous: str | None = None) -> Reading:
        """Take a snapshot. It also replaces `previous`, the commit last read, after a rewind."""
        ref = self.ref()
        tip = ref and ask_git(self.root, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        if not tip:
            return Reading(None, [])
        times, changed_in = self._history(tip)
        rewound = [previous] if previous and ref != "HEAD" else []
        if not (times or rewound):
            return Reading(None, [])
        commit, *older = times or [tip]
        files, problems = [], []
        for path, content in self._contents(tip):
            file = {"path": redact_name(path), "commit": changed_in.get(path, commit)}
            try:
                files.append(SharedFile.model_validate(file | _parse_file(content)))
            except (InvalidInput, ValidationError) as error:
                reason = describe(error) if isinstance(error, ValidationError) else error
                problems.append(f"{path}: {reason}")
                files.append(SharedFile.model_validate(file))
        snapshot = Snapshot(
            repository=project_of(self.root, keep=False),
            commit=commit,
            time=times.get(commit, 0),
            follows=[other for other in (*rewound, *older) if other != commit][:MAX_FOLLOWS],
            files=files,
        )
        return Reading(snapshot, problems)

    def _history(self, tip: str) -> tuple[dict[str, int], dict[str, str]]:
        """The commits that changed the folder, newest first, and the last to change each file."""
        options = ("--first-parent", "-m", "--root", "--name-only", "--no-renames", "--no-follow")
        plain_output = ("-z", "--format=%x00%H %ct", "--no-show-signature")
        output = ask_git(self.root, "log", *options, *plain_output, tip, "--", FOLDER) or ""
        if not output and run_git(self.root, "ls-tree", tip, "--", FOLDER):
            # A treeless clone cannot show them, so it is read as a shallow one is.
            output = run_git(self.root, "log", "-1", *plain_output, tip, "--").strip()
        times: dict[str, int] = {}
        changed_in: dict[str, str] = {}
        for entry in filter(None, output.strip("\0").split("\0\0")):
            header, *paths = entry.split("\0")
            commit, _, seconds = header.partition(" ")
            times[commit] = int(seconds or 0)
            for path in paths:
                changed_in.setdefault(path.removeprefix("\n"), commit)
        return times, changed_in

    def _contents(self, tip: str) -> Iterator[tuple[str, bytes | None]]:
        """Yield each shared file's path and content. The content is None if it is too long."""
        listed = run_git(self.root, "ls-tree", "-r", "-l", "-z", tip, "--", f"{FOLDER}/")
        blobs = {}
        for entry in filter(None, listed.split("\0")):
            about, _, path = entry.partition("\t")
            mode, _, blob, length = about.split()
            if mode.startswith("100") and file_format.is_memory_file(path):  # no links
                if not length.isdecimal():
                    raise InvalidInput(f"{path}: this partial clone lacks it; run `git pull`")
                blobs[path] = blob, int(length)
        short = {path: blob for path, blob in blobs.items() if blob[1] <= MAX_FILE_BYTES}
        if len(blobs) > MAX_FILES or sum(size for _, size in short.values()) > MAX_FOLDER_BYTES:
            raise InvalidInput(f"{FOLDER} is over the limit of {MAX_FILES} files or 4 MiB")
        asked = "".join(f"{blob}\n" for blob, _ in short.values()).encode()
        output = io.BytesIO(git_bytes(self.root, "cat-file", "--batch", input=asked))
        for path, (_, size) in blobs.items():
            if path in short:
                output.readline()
            yield path, output.read(size + 1)[:-1] if path in short else None


def _parse_file(content: bytes | None) -> dict[str, object]:
    if content is None:
        raise InvalidInput("it is over the limit of 64 KiB")
    fields, text = file_format.parse(decode(content))
    said = {name: fields[name] for name in ("kind", "about", "tags", "facts") if name in fields}
    passage = Passage.model_validate(said | {"text": redact(text), "at": fields.get("date")})
    is_future = passage.at and passage.at > datetime.now(UTC)  # as today is, east of Greenwich
    passage = passage.model_copy(update={"at": None}) if is_future else passage
    return {"passage": passage, "id": fields.get("id")}
