"""Moves and deletes a project's files. Each function can be run again after a crash."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from graphlore.checkout.identity.places import editing_places
from graphlore.features.erasure import old_homes
from graphlore.features.erasure.loose_files import read_file
from graphlore.features.privacy.pause import carry_over_pauses
from graphlore.features.sessions.capture.blobs import Blobs
from graphlore.log.erasure import CHAINS, Forgotten
from graphlore.log.moves import DELETED, MOVED, former_names
from graphlore.log.project_folders import project_folder
from graphlore.log.projects import NAME_FILE
from graphlore.runtime.hook_dispatch import OWNER_FILE
from graphlore.settings import Settings
from graphlore.util.database import Database
from graphlore.util.files import make_private_folder, move, replace_file, sync_folder

# Other processes, and a later restore, rely on these even when the project is gone.
_LEFT_BEHIND = ("*.lock", "restored", "forgotten", MOVED, DELETED)
_NOT_RENAMED = (*_LEFT_BEHIND, *CHAINS, "*.head", "*.sqlite*", "forgotten.checked")


def empty_folder(folder: Path) -> None:
    for path in list(folder.glob("*.sqlite")):
        Database(path, "").delete()
    for path in list(folder.iterdir()):
        if not any(map(path.match, _LEFT_BEHIND)):
            _remove(path)
    sync_folder(folder)


def move_chains(home: Path, name: str, to: str) -> None:
    """The caller holds the chains' locks, and has emptied the new folder."""
    old, new = project_folder(home, name), project_folder(home, to)
    for chain in CHAINS:
        if any((old / chain).glob("*.jsonl")):  # else it has moved, and was perhaps begun anew
            if (old / f"{chain}.head").exists():
                move(old / f"{chain}.head", new / f"{chain}.head")
            _remove(new / chain)
            move(old / chain, new / chain)
    for path in list(old.iterdir()):
        if not any(map(path.match, _NOT_RENAMED)):
            _remove(new / path.name)
            move(path, new / path.name)
    replace_file(new / NAME_FILE, to.encode())


def hand_over(settings: Settings, name: str, to: str) -> None:
    """Give another project all that belongs to this one outside its chains."""
    home = settings.home
    old, new = project_folder(home, name), project_folder(home, to)
    Forgotten(new).add(Forgotten(old).ids())
    for twins in list(old.glob("twins-*.json")):
        move(twins, new / f"{twins.stem}-{old.name[-12:]}.json")
    outputs, taken_over = Blobs(settings, name).folder, Blobs(settings, to).folder
    for output in list(outputs.glob("*")):
        make_private_folder(taken_over)
        move(output, taken_over / output.name)
    _remove(outputs)
    for mailbox, owner in _mailboxes(home, [name]):
        if not owner.get("server"):
            replace_file(mailbox / OWNER_FILE, json.dumps(owner | {"project": to}).encode())
    carry_over_pauses(home, name, to)


def loose_files(settings: Settings, name: str) -> dict[str, list[Path]]:
    """The project's files outside its folder, by what they are."""
    home = settings.home
    names = [name, *former_names(home, name)]
    mailboxes = [mailbox for mailbox, _ in _mailboxes(home, names)]
    of_hooks = ("*box/*", "sessions/*/*", "*.watch")
    return {
        "outputs": list(Blobs(settings, name).folder.glob("*")),
        "hook_files": [
            path
            for mailbox in mailboxes
            for pattern in of_hooks
            for path in mailbox.glob(pattern)
            if path.suffix != ".lock"
        ],
        "spooled": [path for path in home.glob("spool/*/*") if _spooled_for(path) in names],
        "old_copies": [project_folder(*each) for each in old_homes.homes_with(home, name)],
    }


def delete_loose_files(settings: Settings, name: str) -> None:
    home = settings.home
    old_homes.delete_abandoned_restores(home)
    for old, _ in old_homes.homes_with(home, name):
        _remove(old / "vectors")
    for paths in loose_files(settings, name).values():
        for path in paths:
            _remove(path)
    names = {name, *former_names(home, name)}
    with editing_places(home) as places:
        places[:] = [place for place in places if place.project not in names]


def _mailboxes(home: Path, names: list[str]) -> Iterator[tuple[Path, dict[str, object]]]:
    for mailbox in home.glob("hooks/*"):
        owner = read_file(mailbox / OWNER_FILE)
        if isinstance(owner, dict) and owner.get("project") in names:
            yield mailbox, owner


def _spooled_for(path: Path) -> object:
    match read_file(path) if path.suffix != ".lock" else None:
        case {"arguments": {"project": project}}:
            return project
    return None


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
