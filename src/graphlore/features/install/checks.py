"""`doctor`'s checks that the agent clients, the server and the hooks work together."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from graphlore.errors import GraphloreError
from graphlore.features.install import config_files
from graphlore.features.install.clients import CLIENTS, ClientName, Place, Tools, has_plugin
from graphlore.features.install.launcher import Launcher
from graphlore.features.install.parts import Hooks, OwnFile, Part, Server
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.hooks import clients as protocols
from graphlore.hooks.event import Moment
from graphlore.hooks.mailbox import find_root
from graphlore.runtime.call import Call
from graphlore.runtime.hook_dispatch import mailbox_of
from graphlore.runtime.workspace import Workspace
from graphlore.settings import Settings

_SECONDS = 60
_SHOWN, _CAPTURED = "The probe's lantern is green.", "Does the probe's anchor hold?"
_HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "doctor", "version": "1"},
    },
}


def check_agents(call: Call) -> str:
    """Try the server and hooks. It runs our own commands, never those in a repository's files."""
    settings = call.workspace.settings
    launcher = Launcher.of(settings)
    steps = [step.name for step in call.workspace.catalog.hooks]
    if unknown := [name for name in settings.hook_steps_off if name not in steps]:
        raise GraphloreError(f"hook_steps_off: no {unknown[0]!r}; there are {', '.join(steps)}")
    root = find_root(call.workspace.folder)
    here = Place(launcher, root, Tools.of(call.workspace.catalog))
    connected = {name: how for name in CLIENTS if (how := _connection(name, here))}
    if not connected:
        return "none was set up here by `graphlore init`"
    hooked = [name for name in connected if name in protocols.NAMES and settings.hooks]
    with _scratch(call) as workspace:
        _try_server(launcher, workspace)
        if hooked:
            _try_hooks(launcher, hooked[0], workspace)
    tried = ", and a trial session was told a memory and was captured" * bool(hooked)
    return f"{', '.join(connected.values())}; the server answers{tried}"


def check_inbox(call: Call) -> str | None:
    """Every call empties the inbox first, so what is still there is stuck."""
    mailbox = mailbox_of(call.workspace)
    if len(mailbox.waiting()) > 1:  # one may be arriving just now
        raise GraphloreError(
            f"{len(mailbox.waiting())} hook events wait in {mailbox.inbox}; "
            "with GRAPHLORE_LOG_LEVEL=info, `graphlore serve` says why"
        )
    return None


def _connection(name: ClientName, here: Place) -> str | None:
    """How the client is set up, if it is. Raises if only partly, or for another installation."""
    places = [here, here._replace(for_user=True)] if CLIENTS[name].starts_in_the_project else [here]
    if name == "claude-code" and has_plugin(here):
        _check_plugin(places)
        return f"{name} (the plugin)"
    has_server = False
    for place in places:
        faults = _faults(name, place)
        if faults[-1][1] != "missing":  # a server without hooks may have been added by hand
            for part, fault in faults:
                if fault:
                    raise GraphloreError(f"{part.path}: {part.what} {fault}; {_mend(name, place)}")
            return name
        has_server |= faults[0][1] is None
    return f"{name} (without hooks; {_mend(name, here)})" if has_server else None


def _check_plugin(places: list[Place]) -> None:
    if not shutil.which("graphlore"):
        raise GraphloreError("Claude Code's plugin needs the graphlore command on the PATH")
    for place in places:
        hooks, fault = _faults("claude-code", place)[-1]
        if fault != "missing":
            mend = _mend("claude-code", place)
            raise GraphloreError(f"{hooks.path}: the plugin has these hooks too; {mend}")


def _mend(name: ClientName, place: Place) -> str:
    return f"run `graphlore init --client {name}{' --user' * place.for_user}`"


def _faults(name: ClientName, place: Place) -> list[tuple[Part, str | None]]:
    """What is wrong with the client's server, and then with its hooks."""
    parts = [part for part in CLIENTS[name].parts(place) if part.what in ("server", "hooks")]
    return [(part, _fault(part, name, place)) for part in parts]


def _fault(part: Part, client: str, place: Place) -> str | None:
    try:
        if isinstance(part, Server | Hooks):
            return _fault_of_entries(part, client, place)
        text = config_files.read(part.path)
    except (OSError, ValueError) as error:
        is_ours = part.path.is_file() and b"graphlore" in part.path.read_bytes()
        return f"unreadable, as {error}" if is_ours else "missing"
    is_current = isinstance(part, OwnFile) and text == part.content
    return None if is_current else "are out of date" if text else "missing"


def _fault_of_entries(part: Server | Hooks, client: str, place: Place) -> str | None:
    found = part.found()
    if not found:
        return "missing"
    if isinstance(part, Server):
        words = found.get("command") or ""
        command = Path(str(words[0] if isinstance(words, list) else words))
        return f"at {command} is gone" if command.is_absolute() and not command.exists() else None
    if absent := part.groups.keys() - found.keys():
        return f"lack {', '.join(sorted(absent))}"
    if set(found.values()) != {place.launcher.hook(client)}:
        return "run another installation, or use another home"
    return None


@contextmanager
def _scratch(call: Call) -> Iterator[Workspace]:
    """A workspace in a temporary home, so that a trial leaves nothing in the real one."""
    with tempfile.TemporaryDirectory(prefix="graphlore-doctor-") as folder:
        home = Path(folder, "home")
        settings = Settings.model_construct(home=home, project="doctor", embedder="none")
        with closing(Workspace(settings, call.workspace.catalog, folder=Path(folder))) as workspace:
            yield workspace


def _environment(workspace: Workspace) -> dict[str, str]:
    theirs = ("GRAPHLORE_", "CLAUDE_PROJECT_DIR")
    plain = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return plain | {
        "GRAPHLORE_HOME": str(workspace.settings.home),
        "GRAPHLORE_PROJECT": "doctor",
        "GRAPHLORE_EMBEDDER": "none",
        "GRAPHLORE_HOOK_TIMEOUT": str(_SECONDS),
    }


def _try_server(launcher: Launcher, workspace: Workspace) -> None:
    command, pipe = [*launcher.program, "serve"], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=_environment(workspace)
    ) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(_SECONDS, server.kill)
        watchdog.start()
        os.write(server.stdin.fileno(), f"{json.dumps(_HELLO)}\n".encode())
        greeting = server.stdout.readline()
        _, complaint = server.communicate()
        watchdog.cancel()
    if b'"serverInfo"' not in greeting:
        raise GraphloreError(f"`{shlex.join(command)}` does not answer: {_last_line(complaint)}")


def _try_hooks(launcher: Launcher, client: str, workspace: Workspace) -> None:
    command = Launcher(launcher.program, workspace.settings.home, launcher.timeout).hook(client)

    names = {moment: name for name, moment in protocols.load(client).moments.items()}

    def send(moment: Moment, **fields: str) -> "subprocess.CompletedProcess[bytes]":
        event = {"hook_event_name": names[moment], "session_id": "doctor"}
        event["cwd"] = str(workspace.folder)
        given, variables = json.dumps(event | fields).encode(), _environment(workspace)
        return subprocess.run(command, shell=True, input=given, capture_output=True, env=variables)

    remember.call(workspace, {"text": _SHOWN, "kind": "decision"})
    if _SHOWN.encode() not in (started := send("start", source="startup")).stdout:
        raise GraphloreError(f"a trial session was told nothing: {_last_line(started.stderr)}")
    prompted = send("prompt", prompt=_CAPTURED)
    hits = recall.call(workspace, {"query": _CAPTURED, "format": "json"}).data["hits"]
    if all(hit["text"] != _CAPTURED for hit in hits):
        raise GraphloreError(f"a trial prompt was not captured: {_last_line(prompted.stderr)}")


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"
