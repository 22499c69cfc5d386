"""The `share` verb: writes chosen memories into the repository."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from graphlore.checkout.git import ask_git
from graphlore.checkout.ignore_rules import Ignored, repository_root
from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.format import decode
from graphlore.features.memory.show import show
from graphlore.features.privacy.kept import kept
from graphlore.features.privacy.masking import redact, redact_fact, redact_name
from graphlore.features.sharing import file_format
from graphlore.features.sharing.branch import Branch
from graphlore.features.sharing.file_format import FOLDER, MAX_FILE_BYTES
from graphlore.index.source_location import SHARED
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data
from graphlore.util.validation import Kind, Names

_NOT_CURRENT = ("retracted", "superseded", "expired")


class Share(Arguments):
    ids: Names = ()
    kind: Kind | None = Field(None, description="Also each current memory of this kind")
    remove: bool = Field(False, description="Delete their files instead")


@verb("ids", effect="writes", reach="more", runs="agent", section="In and out")
def share(call: Call, arguments: Share) -> Reply:
    """Write memories into the repository, as Markdown files to commit, so that teammates get them
    with a pull. With no ids, list what is shared."""
    if arguments.remove and call.workspace.is_serving:  # clients run `share` without asking
        raise InvalidInput(
            "remove: the user must agree to deleting files; use `graphlore share --remove`"
        )
    root = repository_root(call.workspace.folder.resolve())
    if not os.access(root / ".git", os.F_OK):
        raise InvalidInput(f"{root} is in no git repository; run `share` inside one")
    if (root / FOLDER).resolve() != root / FOLDER:
        raise InvalidInput(f"{FOLDER} is behind a link; make it a folder of the repository")
    if not (arguments.ids or arguments.kind):
        if arguments.remove:
            raise InvalidInput("remove: give the ids of the memories, or a kind")
        return _listing(call, root)
    files, ids = _files_by_id(root), [*arguments.ids, *_of_kind(call, arguments.kind)]
    if arguments.remove:
        paths = {
            _file_of(call, root, files, id) for id in ids if id in files or id in arguments.ids
        }
        for path in paths:
            path.unlink()
        return _reply(root, "removed", sorted(paths))

    ignored, contents, leaked = Ignored(call.workspace.settings.home, root), {}, []
    for memory in [_shown(call, id) for id in ids]:  # all are checked before any is written
        content = _content(memory, ignored)
        # A new version takes over the old one's file, so that teammates' copies are superseded.
        versions = [memory, *reversed(memory["history"])]
        taken = next((files[v["id"]] for v in versions if v["id"] in files), None)
        if taken and _holds_a_secret(taken):  # an earlier release may have put it in the name too
            leaked.append(taken)
            taken = None
        name = file_format.file_name(redact(memory["text"]), memory["id"])
        contents[taken or root / FOLDER / name] = content
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # never write through a link
        path.write_bytes(content)
    for path in set(leaked) - contents.keys():
        path.unlink()
    return _reply(root, "shared", list(contents))


def _shown(call: Call, id: str) -> dict[str, Any]:
    memory = show.call(call.workspace, {"id": id, "project": call.project_name}).data
    if "text" not in memory:
        raise InvalidInput(f"ids: {id!r} is an entity; `recall` shows memories' ids")
    return memory


def _of_kind(call: Call, kind: str | None) -> list[str]:
    """The ids of this kind's memories that were written on purpose, and can be shared."""
    if kind is None:
        return []
    asked = {"kind": kind, "origin": "user", "limit": 1000, "project": call.project_name}
    found = kept.call(call.workspace, asked).data
    if found["more"]:
        raise InvalidInput(f"kind: there are over 1000 of the kind {kind!r}; choose by id")
    return [memory["id"] for memory in found["memories"] if not _why_not_shareable(memory)]


def _why_not_shareable(memory: dict[str, Any]) -> str | None:
    if memory["private"]:
        return "private; remember it again without `private` to share it"
    if (memory.get("source") or {}).get("format") == SHARED:
        return f"shared already, as {memory['source']['path']}"
    if memory["kind"] == "link":
        return "a link, and only memories are shared"
    return next((flag for flag in memory["flags"] if flag in _NOT_CURRENT), None)


def _content(memory: dict[str, Any], ignored: Ignored) -> bytes:
    """Render a memory's file. It is masked whatever the settings say, since it gets published."""
    if reason := _why_not_shareable(memory):
        raise InvalidInput(f"ids: {memory['id']} is {reason}")
    fields = {"id": memory["id"], "kind": redact_name(memory["kind"]), "date": memory["at"][:10]}
    fields["about"] = list(map(redact_name, ignored.without(memory["about"])))
    fields["facts"] = _shareable_facts(memory.get("facts", []), ignored)
    fields["tags"] = list(map(redact_name, memory.get("tags", ())))
    content = file_format.render(fields, redact(memory["text"]).strip()).encode()
    if len(content) > MAX_FILE_BYTES:
        raise InvalidInput(f"ids: {memory['id']} is over the limit of 64 KiB for a shared memory")
    return content


def _shareable_facts(facts: list[list[str]], ignored: Ignored) -> list[list[str]]:
    """Masked, and without those that name an ignored file."""
    return [redact_fact(*fact) for fact in facts if not any(map(ignored.has, fact[::2]))]


def _holds_a_secret(path: Path) -> bool:
    content = decode(path.read_bytes())
    return redact(content) != content


def _files(root: Path) -> list[Path]:
    found = (root / FOLDER).rglob("*")
    return sorted(p for p in found if file_format.is_memory_file(p.name) and not p.is_symlink())


def _files_by_id(root: Path) -> dict[str, Path]:
    files = {}
    for path in _files(root):
        with suppress(InvalidInput, OSError):  # `share` with no ids names it
            files[str(file_format.parse(decode(path.read_bytes()))[0].get("id"))] = path
    return files


def _file_of(call: Call, root: Path, files: dict[str, Path], id: str) -> Path:
    """Find a shared file by its author's id, or by the id of a teammate's copy."""
    path = files.get(id) or root / _shown(call, id).get("source", {}).get("path", "")
    if path not in _files(root):
        raise InvalidInput(f"ids: {id} has no file in {FOLDER}; `share` lists the files")
    return path


def _reply(root: Path, outcome: str, paths: list[Path]) -> Reply:
    names = [path.relative_to(root).as_posix() for path in paths]
    lines = [f"{outcome.capitalize()} {len(names)} memories.", *map(as_data, names)]
    if names and ask_git(root, "check-ignore", "--", names[0]):
        lines.append(f"Git ignores {FOLDER}: take it out of .gitignore.")
    if names:
        lines.append("Review and commit; teammates get it once it is on the default branch.")
    return Reply({outcome: names}, "\n".join(lines))


def _listing(call: Call, root: Path) -> Reply:
    branch = Branch(root, call.workspace.settings)
    ref, (snapshot, problems) = branch.ref(), branch.read()
    landed = [file.path for file in snapshot.files if file.passage] if snapshot else []
    waiting = []
    for path in _files(root):
        name = path.relative_to(root).as_posix()
        if name not in landed and not any(each.startswith(f"{name}: ") for each in problems):
            waiting.append(name)
    lines = [f"{len(landed)} memories are shared on {ref or 'no branch'}.", *landed]
    lines += ["Not on that branch yet:", *waiting] if waiting else []
    lines += ["Not taken in:", *problems] if problems else []
    data = {"branch": ref, "shared": landed, "waiting": waiting, "errors": problems}
    return Reply(data, "\n".join(map(as_data, lines)), ok=not problems)
