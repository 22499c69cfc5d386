"""A home's irreplaceable part as one zip file: its logs, its secret and its keys."""

import json
import re
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graphlore.errors import InvalidInput, LogError
from graphlore.log.chain import Chain
from graphlore.log.erasure import (
    ERASES,
    Forgotten,
    erase_events,
    erasure_lock,
    project_erasure_lock,
)
from graphlore.log.keys import find_secret, load_secret
from graphlore.log.moves import MOVED, current_name, deleted_logs, forget_move, moving_lock
from graphlore.log.project_folders import project_folder
from graphlore.log.projects import claimed_log_ids, project_name, project_names
from graphlore.log.repair_record import repair_command
from graphlore.log.restores import RestoreMark
from graphlore.log.segments import Segments
from graphlore.log.verify import verify
from graphlore.remote.keyring import KEY_FILE, Keyring
from graphlore.util.database import Database
from graphlore.util.files import (
    atomic_write,
    make_private_folder,
    move,
    replace_file,
    sync_folder,
)
from graphlore.util.lock import Lock

SIGNERS = "signers"  # the folder of signing keys and pinned keys
SET_ASIDE, UNPACKING = "replaced-", ".restore-"  # how these folders' names begin

_MANIFEST = "graphlore-backup.json"
_FORMAT = 1
_CHAINS = ("log", "activity")
_MEMBER = re.compile(
    rf"secret|{KEY_FILE}|{_MANIFEST}|projects/[a-z0-9-]+/(log|activity)(\.head|/\d{{8}}\.jsonl)"
    rf"|projects/[a-z0-9-]+/{MOVED}|{SIGNERS}/(own|pinned)-[0-9a-f]{{64}}\.json"
)
_CLOCK_SLACK_SECONDS = 3  # some file systems keep times coarsely


class Restored(NamedTuple):
    projects: list[str]
    set_aside: Path | None  # a home that holds what was replaced
    left_out: list[str]  # the projects that have been deleted here since


class Saved(NamedTuple):
    projects: list[str]
    warnings: list[str]  # of damage, which is saved as it is


def back_up(home: Path, archive: Path) -> Saved:
    """Write the backup. Servers may go on running meanwhile."""
    if not ((home / "secret").is_file() or any(home.glob("projects/*/*/*.jsonl"))):
        raise InvalidInput(f"there is nothing to back up in {home}; check GRAPHLORE_HOME")
    if archive.exists():
        raise InvalidInput(f"{archive} exists; name a new file")
    warnings = []
    try:
        secret = load_secret(home)
    except LogError as error:
        if (found := find_secret(home)) is None:
            raise LogError(f"no backup was made, since none could be restored: {error}") from None
        secret, warnings = found, [f"the backup has the right secret, but {error}"]
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=".graphlore-") as scratch:
        copy = Path(scratch, "home")
        copy.mkdir()
        replace_file(copy / "secret", secret.hex().encode() + b"\n")
        with suppress(FileNotFoundError):
            shutil.copyfile(home / KEY_FILE, copy / KEY_FILE)
        _add_signers(home, copy)
        with _projects_at_rest(home):
            for chain in _chains(home):
                if chain.is_dir():
                    _copy_chain(chain, copy / chain.relative_to(home))
                elif chain.with_suffix(".head").exists():
                    warnings.append(f"{chain} is missing; run `graphlore verify` in that project")
            _copy_moves(home, copy)
        names = project_names(copy)
        (copy / _MANIFEST).write_text(json.dumps({"format": _FORMAT}), encoding="utf-8")
        with (
            atomic_write(archive) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
        ):
            for path in sorted(filter(Path.is_file, copy.rglob("*"))):
                packed.write(path, path.relative_to(copy))
        warnings += (found.replace(str(copy), str(home)) for found in _damage_in(copy, secret))
    return Saved(names, warnings)


@contextmanager
def _projects_at_rest(home: Path) -> Iterator[None]:
    """Else a project that was being renamed could be missed under both its names."""
    with moving_lock(home).held_to_read(600):
        closed = (chain for chain in _chains(home) if RestoreMark(chain.parent).is_closed())
        if any(any(chain.glob("*.jsonl")) for chain in closed):
            raise LogError(
                "a project's rename, merge or deletion was interrupted; "
                "`graphlore project list` finishes it"
            )
        yield


def _damage_in(copy: Path, secret: bytes) -> Iterator[str]:
    try:
        Keyring(copy).keys()
    except LogError as error:
        yield str(error)
    for folder in _chains(copy):
        if not folder.is_dir():
            continue
        name = project_name(folder.parent)
        try:
            if fault := verify(Chain(folder, secret, name or "")).fault:
                remedy = (
                    f"`{repair_command(name)}`" if name else "`graphlore verify --repair` there"
                )
                project = name or folder.parent.name
                yield f"project {project} is damaged at {fault}; run {remedy}, and back up again"
        except LogError as error:
            yield str(error)


def restore(archive: Path, home: Path, *, replace: bool) -> Restored:
    """Make the home what the backup holds, less what has been forgotten here since. Running
    servers reopen their projects."""
    with ExitStack() as stack:
        stack.enter_context(_projects_at_rest(home))
        stack.enter_context(erasure_lock(home).held(600))
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=home, prefix=UNPACKING)))
        _unpack(archive, copy)
        left_out = _drop_deleted(copy, home)
        names = project_names(copy)
        for folder in copy.glob("projects/*"):
            make_private_folder(home / folder.relative_to(copy))
        chains = _chains(home)
        for folder in sorted({chain.parent for chain in chains}):
            stack.enter_context(project_erasure_lock(folder).held(600))
        for name in names:
            _forget_again(copy, home, name)
        for chain in chains:
            stack.enter_context(_lock(chain).held())

        set_aside = None
        if any(map(_has_history, home.glob("projects/*/log"))):
            if not replace:
                raise InvalidInput(
                    f"{home} holds memories already; restore into an empty GRAPHLORE_HOME, or "
                    "pass --replace to set them aside"
                )
            now = f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
            set_aside = Path(tempfile.mkdtemp(dir=home, prefix=f"{SET_ASIDE}{now}-"))
            _copy_moves(home, set_aside)
            if secret := find_secret(home):
                replace_file(set_aside / "secret", secret.hex().encode() + b"\n")
        _restore_keys(copy, home)
        _add_signers(copy, home)
        replace_file(home / "secret", (copy / "secret").read_bytes())
        for chain in chains:
            place = chain.relative_to(home)
            _move_chain(chain, (set_aside or copy / "unused") / place)
            _move_chain(copy / place, chain)
            make_private_folder(chain)
        for name in names:
            forget_move(home, name)
        _copy_moves(copy, home)
        for folder in {chain.parent for chain in chains}:
            if not (folder / "log.head").exists():  # nobody may open it again to rebuild these
                for derived in list(folder.glob("*.sqlite")):
                    Database(derived, "").delete()
            RestoreMark(folder).change()
    return Restored(names, set_aside, left_out)


def _chains(home: Path) -> list[Path]:
    folders = sorted(filter(Path.is_dir, home.glob("projects/*")))
    return [folder / name for folder in folders for name in _CHAINS]


def _copy_moves(source: Path, to: Path) -> None:
    for note in source.glob(f"projects/*/{MOVED}"):
        replace_file(to / note.relative_to(source), note.read_bytes(), parents=True)


def _lock(chain: Path) -> Lock:
    return Lock(chain.with_suffix(".lock"))


def _copy_chain(chain: Path, to: Path) -> None:
    """Writers wait only while what changed meanwhile is copied again; a `forget` changes any."""
    to.mkdir(parents=True)
    segments, started = Segments(chain), time.time() - _CLOCK_SLACK_SECONDS
    before = {path: path.stat() for path in map(segments.path, segments.numbers())}
    for path in before:
        shutil.copyfile(path, to / path.name)
    with _lock(chain).held_to_read():
        with suppress(FileNotFoundError):  # first, so that it never leads the copy
            shutil.copyfile(chain.with_suffix(".head"), to.with_suffix(".head"))
        for path in map(segments.path, segments.numbers()):
            changed = path.stat().st_mtime
            if path not in before or changed != before[path].st_mtime or changed >= started:
                shutil.copyfile(path, to / path.name)


def _unpack(archive: Path, to: Path) -> None:
    """All of it, checked, before anything in the home is touched."""
    try:
        with zipfile.ZipFile(archive) as packed:
            names = packed.namelist()
            if json.loads(packed.read(_MANIFEST))["format"] != _FORMAT:
                raise ValueError("a later release made it")
            if "secret" not in names or not all(map(_MEMBER.fullmatch, names)):
                raise ValueError("it holds other files than a backup does")
            for name in names:
                make_private_folder((to / name).parent)
                replace_file(to / name, packed.read(name))
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise InvalidInput(f"{archive} is not a whole Graphlore backup: {error}") from None


def _drop_deleted(copy: Path, home: Path) -> list[str]:
    names, deleted = [], deleted_logs(home)
    for folder in sorted(copy.glob("projects/*")):
        if claimed_log_ids(folder) & deleted:
            names.append(project_name(folder) or folder.name)
            shutil.rmtree(folder)
    return names


def _forget_again(copy: Path, home: Path, project: str) -> None:
    """In the unpacked copy, so that what was forgotten is never served again."""
    ours, saved = project_folder(home, project), project_folder(copy, project)
    forgotten = Forgotten(ours)
    forgotten.add(Forgotten(project_folder(home, current_name(home, project))).ids())
    for name in _CHAINS:
        if not (saved / name).is_dir():
            continue
        lines = Segments(ours / name).lines() if (ours / name).is_dir() else ()
        tombstones = [line for _, line in lines if ERASES.search(line)]
        if tombstones or forgotten.ids():
            chain = Chain(saved / name, load_secret(copy), project)
            events = filter(None, map(chain.event_on, tombstones))  # some predate the list
            forgotten.add(id for event in events for id in event.erases)
            erase_events(chain, forgotten.ids())


def _restore_keys(copy: Path, home: Path) -> None:
    """A key that was made or revoked after the backup stays so."""
    ours, saved = Keyring(home), Keyring(copy)
    if saved.keys():
        with suppress(LogError):  # a damaged key file is one reason to restore
            ours.adopt(saved)
            return
        replace_file(ours.path, saved.path.read_bytes())


def _add_signers(source: Path, to: Path) -> None:
    """None is replaced, so a key that was made or unpinned after a backup stays so."""
    for path in source.glob(f"{SIGNERS}/*.json"):
        place = path.relative_to(source)
        if _MEMBER.fullmatch(place.as_posix()) and not (to / place).exists():
            make_private_folder(to / SIGNERS)
            replace_file(to / place, path.read_bytes())


def _has_history(log: Path) -> bool:
    """A server writes a log's first event merely by starting."""
    return len(list(islice(Segments(log).lines(), 2))) > 1


def _move_chain(chain: Path, to: Path) -> None:
    make_private_folder(to.parent)
    for suffix in ("", ".head", ".torn"):
        with suppress(FileNotFoundError):
            move(chain.with_suffix(suffix), to.with_suffix(suffix))
    sync_folder(to.parent)
