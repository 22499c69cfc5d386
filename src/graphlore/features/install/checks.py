"""`doctor`'s checks that the agent clients, the server and the hooks work together."""

import json
import os
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from graphlore.errors import GraphloreError
from graphlore.features.install.clients import CLIENTS, ClientName, Place
from graphlore.features.install.launcher import Launcher
from graphlore.features.install.parts import Hooks, Server
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.hooks.clients import NAMES as CLIENTS_WITH_HOOKS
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
    connected = [name for name in CLIENTS if _is_connected(name, Place(launcher, root))]
    if not connected:
        return "none was set up here by `graphlore init`"
    hooked = [name for name in connected if name in CLIENTS_WITH_HOOKS and settings.hooks]
    with _scratch(call) as workspace:
        _try_server(launcher, workspace)
        if hooked:
            _try_hooks(launcher, hooked[0], workspace)
    tried = ", and a trial session was told a memory and was captured" * bool(hooked)
    return f"{', '.join(connected)}; the server answers{tried}"


def check_inbox(call: Call) -> str | None:
    """Every call empties the inbox first, so what is still there is stuck."""
    mailbox = mailbox_of(call.workspace)
    if len(mailbox.waiting()) > 1:  # one may be arriving just now
        raise GraphloreError(
            f"{len(mailbox.waiting())} hook events wait in {mailbox.inbox}; "
            "with GRAPHLORE_LOG_LEVEL=info, `graphlore serve` says why"
        )
    return None


def _is_connected(name: ClientName, here: Place) -> bool:
    """Whether the client is set up. Raises if only partly, or for another installation."""
    places = [here, here._replace(for_user=True)] if name in CLIENTS_WITH_HOOKS else [here]
    for place in places:
        parts = [p for p in CLIENTS[name].parts(place) if isinstance(p, Server | Hooks)]
        faults = [(part, _fault(part, name, place)) for part in parts]
        if faults[-1][1] != "missing":  # a server without hooks may have been added by hand
            for part, fault in faults:
                if fault:
                    mend = f"graphlore init --client {name}{' --user' * place.for_user}"
                    raise GraphloreError(f"{part.path}: {part.what} {fault}; run `{mend}`")
            return True
    return False


def _fault(part: Server | Hooks, client: str, place: Place) -> str | None:
    try:
        found = part.found()
    except (OSError, ValueError) as error:
        is_ours = part.path.is_file() and b"graphlore" in part.path.read_bytes()
        return f"unreadable, as {error}" if is_ours else "missing"
    if not found:
        return "missing"
    if isinstance(part, Server):
        command = Path(str(found.get("command", "")))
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

    def send(name: str, **fields: str) -> "subprocess.CompletedProcess[bytes]":
        event = {"hook_event_name": name, "session_id": "doctor", "cwd": str(workspace.folder)}
        given, variables = json.dumps(event | fields).encode(), _environment(workspace)
        return subprocess.run(command, shell=True, input=given, capture_output=True, env=variables)

    remember.call(workspace, {"text": _SHOWN, "kind": "decision"})
    if _SHOWN.encode() not in (started := send("SessionStart", source="startup")).stdout:
        raise GraphloreError(f"a trial session was told nothing: {_last_line(started.stderr)}")
    prompted = send("UserPromptSubmit", prompt=_CAPTURED)
    hits = recall.call(workspace, {"query": _CAPTURED, "format": "json"}).data["hits"]
    if all(hit["text"] != _CAPTURED for hit in hits):
        raise GraphloreError(f"a trial prompt was not captured: {_last_line(prompted.stderr)}")


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"
