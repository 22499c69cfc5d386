"""`project list`, `rename`, `merge` and `delete`."""

from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any

from pydantic import Field

from graphlore.checkout.identity.places import read_places
from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.features.erasure.places import NEO4J_FILES, OUTSIDE_THE_HOME
from graphlore.features.erasure.runner import on_this_machine
from graphlore.features.projects import files
from graphlore.features.projects.runner import Job, carry_out, one_at_a_time
from graphlore.index import lexicon
from graphlore.log.erasure import CHAINS, ids_in
from graphlore.log.moves import forget_move, former_names
from graphlore.log.project_folders import has_history, project_folder
from graphlore.log.restores import RestoreMark
from graphlore.recall.hits import iso
from graphlore.remote.keyring import Keyring
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.project_names import InternalProject
from graphlore.runtime.verb import Arguments, Group, verb
from graphlore.runtime.workspace import Workspace
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted
from graphlore.util.validation import Name

PROJECT = Group("project", "List, rename, merge and delete projects.", "Upkeep")

_LABELS = {
    "memories": "memories",
    "events": "events",
    "activity": "tool calls and receipts",
    "outputs": "files of kept output",
    "hook_files": "files of hooks",
    "spooled": "spooled writes",
    "old_copies": "copies that a restore set aside",
}


class Rename(Arguments):
    name: Name = Field(description="The project, as `project list` shows it")
    to: Name = Field(description="Its new name")


class Merge(Arguments):
    name: Name = Field(description="The project that ends")
    into: Name = Field(description="The project that takes its history")


class Delete(Arguments):
    name: Name = Field(description="The project, as `project list` shows it")
    preview: bool = Field(False, description="Only say what would be deleted")
    yes: bool = Field(False, description="Delete it. Without this, nothing is deleted")


@verb(effect="reads", reach="more", group=PROJECT, is_slow=True)
def project_list(call: Call, arguments: Arguments) -> Reply:
    """The projects that you may read, the latest written first."""
    workspace, own = call.workspace, call.project_name or call.workspace.default_project
    home, folders = workspace.settings.home, dict[str, dict[str, None]]()
    for place in read_places(home) if call.is_beside_the_agent else ():
        folders.setdefault(workspace.current_name(place.project), {})[place.folder] = None
    names = [
        n for n in call.readable_projects() if n not in _internal(call) and has_history(home, n)
    ]
    projects = [
        {"name": name, "current": name == own, "folders": list(folders.get(name, ()))}
        | {"former_names": former_names(home, name)}
        | _contents(workspace, name)
        for name in names
    ]
    projects.sort(key=lambda each: str(each.get("written_at", "")), reverse=True)
    return Reply({"projects": projects}, "\n".join(map(_line, projects)) or "There are none yet.")


@verb(
    "name",
    "to",
    effect="writes",
    reach="local",
    runs="log",
    group=PROJECT,
    is_slow=True,
    examples=["shop-1f0c22ab shop"],
)
def project_rename(call: Call, arguments: Rename) -> Reply:
    """Give a project another name. Its ids and citations stay, and the old name leads to it."""
    name, to = arguments.name, arguments.to
    with one_at_a_time(call.workspace.settings.home):
        _require_own(call, "to", to)
        _require_existing(call, "name", name)
        if name == to:
            raise InvalidInput("to: that is its name already")
        lacks = carry_out(call.workspace, Job("rename", name, to), call.progress)
    lacks += call.workspace.project(to).finish_indexing(call.progress, wait_for_vectors=False)
    return _done({"name": name, "to": to}, f"Renamed {name} to {to}. Both names lead to it.", lacks)


@verb(
    "name",
    "into",
    effect="destroys",
    reach="local",
    runs="log",
    group=PROJECT,
    is_slow=True,
    examples=["shop-1f0c22ab shop"],
)
def project_merge(call: Call, arguments: Merge) -> Reply:
    """Move all of a project's history into another. From then on, its name leads there."""
    workspace, name, into = call.workspace, arguments.name, arguments.into
    with one_at_a_time(workspace.settings.home):
        _require_existing(call, "into", into)
        _require_existing(call, "name", name)
        if name == into:
            raise InvalidInput("into: that is the same project")
        before = _contents(workspace, into).get("memories", 0)
        lacks = carry_out(workspace, Job("merge", name, into), call.progress)
    lacks += workspace.project(into).finish_indexing(call.progress, wait_for_vectors=False)
    added = max(0, _contents(workspace, into).get("memories", 0) - before)
    said = f"Merged {name} into {into}, which gained {counted(added, 'memory')}."
    if users := _users_of_only(call, name, into):
        said += f" These users need a key for {into}: {', '.join(users)}."
    return _done({"name": name, "into": into, "merged": added}, said, lacks)


@verb(
    "name",
    effect="destroys",
    operation="delete",
    reach="local",
    runs="log",
    group=PROJECT,
    is_slow=True,
    examples=["scratch --preview", "scratch --yes"],
)
def project_delete(call: Call, arguments: Delete) -> Reply:
    """Erase a whole project for good, from every place that `forget` reaches."""
    workspace, name = call.workspace, arguments.name
    is_meant, home = arguments.yes and not arguments.preview, workspace.settings.home
    with one_at_a_time(home):
        _require_own(call, "name", name)
        if (now := workspace.current_name(name)) != name:
            if is_meant:
                RestoreMark(project_folder(home, name)).change()
                forget_move(home, name)
            what = f"only the name {name}, and nothing of {now}, to which it leads"
            return _deletion(arguments, {}, what, [])
        _require_existing(call, "name", name)
        counts, lacks = _counts(workspace, name), []
        if is_meant:
            lacks = carry_out(workspace, Job("delete", name), call.progress)
    reply = _deletion(arguments, counts, f"{name}: {_in_words(counts)}", lacks)
    beyond = [OUTSIDE_THE_HOME, *[NEO4J_FILES] * bool(workspace.settings.neo4j_uri)]
    return reply.plus({}, f"It does not reach {'; nor '.join(beyond)}.")


def delete_here_too(call: Call, proceed: Proceed, arguments: Delete) -> Reply:
    """With a team server, also delete what this machine holds of the project."""
    reply, name = proceed(arguments), arguments.name
    if call.has_log or not reply.data["counts"]:
        return reply
    with on_this_machine(call) as local, one_at_a_time(local.settings.home):
        has_log = local.has_project(name) and local.current_name(name) == name
        counts = _counts(local, name) if has_log else _loose_counts(local, name)
        if reply.data["deleted"] and has_log:
            carry_out(local, Job("delete", name), call.progress)
        elif reply.data["deleted"]:
            files.delete_loose_files(local.settings, name)
    if not any(counts.values()):
        return reply
    notes = (f"On this machine too: {_in_words(counts)}.", *reply.notes)
    return replace(reply, data=reply.data | {"here": counts}, notes=notes)


def _internal(call: Call) -> set[str]:
    return {each.name for each in call.workspace.catalog.provided(InternalProject)}


def _require_own(call: Call, argument: str, name: str) -> None:
    call.caller.require("admin", name)
    if name in _internal(call):
        raise InvalidInput(f"{argument}: Graphlore keeps its own records in {name!r}")


def _require_existing(call: Call, argument: str, name: str) -> None:
    """A former name is refused, so that nobody changes a project that they did not mean."""
    _require_own(call, argument, name)
    if (now := call.workspace.current_name(name)) != name:
        raise InvalidInput(f"{argument}: {name!r} has become {now!r}; use that name")
    if not call.workspace.has_project(name):
        raise NotFound(f"{argument}: there is no project {name!r}; `project list` shows them")


def _users_of_only(call: Call, name: str, into: str) -> list[str]:
    """A merge gives no key more than it had."""
    keys = [k for k in Keyring(call.workspace.settings.home).keys().values() if not k.revoked_at]
    had, have = ({k.user for k in keys if k.caller().may("read", each)} for each in (name, into))
    return sorted(had - have)


def _contents(workspace: Workspace, name: str) -> dict[str, Any]:
    """From the log's index alone, so that no store or model is started for each project."""
    log_only = {"neo4j_uri": None, "embedder": "none", "reranker": "none"}
    settings = workspace.settings.model_copy(update=log_only)
    try:
        with closing(Workspace(settings, workspace.catalog)) as quiet:
            journal = quiet.project(name).journal
            progress = journal.refresh()
            with journal.reading() as db:
                memories = lexicon.totals(db).memories
    except LogError as error:
        return {"error": str(error)}
    return {"memories": memories, "events": progress.tip.seq, "written_at": iso(progress.latest)}


def _counts(workspace: Workspace, name: str) -> dict[str, int]:
    folder = project_folder(workspace.settings.home, name)
    chains = Counter(chain for chain in CHAINS for _ in ids_in(folder / chain))
    counts = {"memories": _contents(workspace, name).get("memories", 0)}
    return (
        counts
        | {"events": chains["log"], "activity": chains["activity"]}
        | _loose_counts(workspace, name)
    )


def _loose_counts(workspace: Workspace, name: str) -> dict[str, int]:
    return {kind: len(paths) for kind, paths in files.loose_files(workspace.settings, name).items()}


def _in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{_LABELS[name]} ({n:,})" for name, n in counts.items() if n) or "empty"


def _line(project: dict[str, Any]) -> str:
    said = project.get("error") or (
        f"{counted(project['memories'], 'memory')}, last written {project['written_at'][:10]}"
    )
    for label, names in (("in", project["folders"]), ("was", project["former_names"])):
        said += f"; {label} {', '.join(names)}" if names else ""
    return as_data(f"{project['name']}{' (this one)' * project['current']}: {said}")


def _deletion(asked: Delete, counts: dict[str, int], what: str, lacks: list[str]) -> Reply:
    is_done = asked.yes and not asked.preview
    said = f"Deleted {what}." if is_done else f"This would delete {what}. To do it, add --yes."
    reply = _done({"name": asked.name, "deleted": is_done, "counts": counts}, said, lacks)
    return replace(reply, ok=asked.yes or asked.preview)


def _done(data: dict[str, Any], said: str, lacks: list[str]) -> Reply:
    return Reply(data, as_data(said)).lacking(lacks)
