"""Runs the hook steps for an event, in a server or in the hook's own process."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from graphlore import metrics
from graphlore.checkout.ignore_rules import IGNORE_FILE
from graphlore.errors import GraphloreError, LogError, StoreUnavailable, TooManyCalls
from graphlore.hooks import interests as watch
from graphlore.hooks.event import Advice, HookEvent
from graphlore.hooks.interests import Interest, Watch
from graphlore.hooks.mailbox import OWNER_SETTINGS, Mailbox, find_root
from graphlore.hooks.settings import environment, setting
from graphlore.log.project_folders import project_folder
from graphlore.remote.caller import Caller
from graphlore.remote.protocol import BadToken
from graphlore.runtime import hook_notes
from graphlore.runtime.call import Call, in_hook_step
from graphlore.runtime.feature import Catalog
from graphlore.runtime.hook_step import Hook, HookStep
from graphlore.runtime.workspace import Workspace
from graphlore.settings import Settings, load_settings
from graphlore.util.files import replace_file
from graphlore.util.lock import Lock
from graphlore.util.progress import silent

OWNER_FILE = "owner.json"
MAX_CONTEXT_CHARS = 9000  # Claude Code shows 10,000, and Codex about 2,500 tokens
_TEAM_WATCH_SECONDS = 10  # there, other people's writes cannot be seen coming
_TEMPORARY_ERRORS = (LogError, StoreUnavailable, TooManyCalls, BadToken, OSError)

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, workspace: Workspace, mailbox: Mailbox) -> None:
        self.mailbox = mailbox
        self.workspace = workspace

    def answer(self, event: HookEvent, deadline: float) -> Advice:
        """Run the steps that the agent waits for.

        Earlier events are captured first. This one is not, or a prompt would recall itself.
        """
        self.take_in(before=event if event.moment != "end" else None, seconds=0.5)
        events = [*self._unreported_start(event), event]
        return _combined([self._advice_on(each, deadline) for each in events])

    def _unreported_start(self, event: HookEvent) -> list[HookEvent]:
        """The start after a compaction, once, for a client that has no event for it."""
        if not event.compacted:
            return []
        notes = hook_notes.read(self.mailbox, event.session, hook_notes.context_of(event))
        start = HookEvent(
            event.id, event.compacted, event.client, "start", event.session, event.cwd
        )._replace(source="compact", transcript=event.transcript)
        return [start] if notes.get("since", 0) < event.compacted else []

    def _advice_on(self, event: HookEvent, deadline: float) -> Advice:
        with _running_steps():
            interests = self._watch(afresh=event.moment == "start").interests
            steps = [
                s
                for s in self.workspace.catalog.hooks
                if not s.deferred and interests[s.name].wants(event)
            ]
            injects = self.workspace.settings.inject
            if not injects and event.moment != "before_tool":  # there, a step may still deny
                return Advice()
            if not steps and event.moment != "start":
                return Advice()
            with hook_notes.for_update(
                self.mailbox, event.session, hook_notes.context_of(event)
            ) as own:
                if event.source in ("compact", "clear"):
                    own.clear()
                    own["since"] = event.at
                before = deepcopy(own)
                hook = Hook(event, self._call(), self.mailbox, own, deadline)
                advice = _combined([_run(step, hook) for step in steps])
                if time.time() > deadline:  # nobody heard it, so it may be said again
                    own.clear()
                    own.update(before)
        return advice if injects else Advice(deny=advice.deny)

    def finish(self) -> None:
        """Do the work that the agent need not wait for: capture the inbox, and renew the watch."""
        self.take_in()
        with _running_steps():
            self._watch()

    def take_in(self, before: HookEvent | None = None, seconds: float = 10) -> None:
        """Empty the inbox in order. What cannot be written now waits for the next attempt."""
        if not self.mailbox.waiting():
            return
        try:
            with _running_steps(), Lock(self.mailbox.folder / "inbox.lock").held(seconds):
                for path in self.mailbox.waiting():
                    if before and before.id in path.name:
                        break
                    self._take(path)
        except (GraphloreError, OSError) as error:
            logger.info("hook events are still waiting: %s", error)

    def _take(self, path: Path) -> None:
        try:
            event = HookEvent.decode(path.read_bytes())
        except (ValueError, TypeError, KeyError):
            logger.warning("%s is damaged, and is dropped", path)
            path.unlink()
            return
        hook = Hook(event, self._call(), self.mailbox, {}, float("inf"))
        for step in self.workspace.catalog.hooks:
            is_due = step.deferred and _interest(step, None).is_about(event)
            if is_due and _interest(step, hook.call).wants(event):
                _run(step, hook)
        path.unlink()

    def _watch(self, afresh: bool = False) -> Watch:
        steps = [step for step in self.workspace.catalog.hooks if not step.deferred]
        known = None if afresh else watch.load(self.mailbox)
        if (
            known
            and known.is_fresh(self.mailbox)
            and list(known.interests) == [s.name for s in steps]
        ):
            return known
        workspace, call = self.workspace, self._call()
        if not workspace.server:
            with suppress(GraphloreError):  # a new log writes its first event now
                call.project.journal.refresh()
        folder = project_folder(workspace.settings.home, workspace.default_project)
        head = None if workspace.server else str(folder / "log.head")
        stamp = watch.stamp(self.mailbox, head)  # first, so that a write meanwhile makes it stale
        interests = {step.name: _interest(step, call) for step in steps}
        lasts = _TEAM_WATCH_SECONDS if workspace.server else watch.LONGEST_SECONDS
        fresh = Watch(interests, head, stamp, time.time() + lasts)
        with suppress(OSError):
            fresh.save(self.mailbox)
            if afresh or known is None:
                self._record_owner()
        return fresh

    def _record_owner(self) -> None:
        """Record whose mailbox this is, so that another process can empty it if it is abandoned."""
        settings, root = self.workspace.settings, self.mailbox.root
        owner = {
            "root": str(root),
            "environment": self.mailbox.owner,
            "project": self.workspace.default_project,
            "agent": settings.agent,
            "server": settings.server,
            "has_ignore_file": (root / IGNORE_FILE).exists(),
        }
        replace_file(
            self.mailbox.folder / OWNER_FILE,
            json.dumps(owner).encode(),
            durably=False,
            parents=True,
        )

    def _call(self) -> Call:
        return Call(self.workspace, None, Caller(self.workspace.settings.agent), silent)


@contextmanager
def own_dispatcher(mailbox: Mailbox, catalog: Catalog) -> Iterator[Dispatcher]:
    """A dispatcher with a workspace of its own, for a hook that finds no server."""
    metrics.recorder.entry_point = "hook"
    with closing(
        Workspace(load_settings(), catalog, folder=mailbox.root, writes_wait=False)
    ) as workspace:
        yield Dispatcher(workspace, mailbox)


def mailbox_of(workspace: Workspace) -> Mailbox:
    """The mailbox of the hooks whose events belong in this workspace's project."""
    settings, given = workspace.settings, environment()
    for name in OWNER_SETTINGS:  # a keyword or a flag may have outranked the hooks' own setting
        theirs = setting(settings.home, name).strip() or Settings.model_fields[name].default
        if (ours := getattr(settings, name)) != theirs:
            given[name] = str(ours)
    return Mailbox(settings.home, find_root(workspace.folder), given)


def _run(step: HookStep, hook: Hook) -> Advice:
    try:
        return step.run(hook) or Advice()
    except Exception as error:  # one step's fault must not silence the others
        if step.retried and isinstance(error, _TEMPORARY_ERRORS):
            raise
        is_a_bug = not isinstance(error, GraphloreError)
        logger.warning("the %s failed: %s", step.name, error, exc_info=is_a_bug)
        return Advice(deny=f"Graphlore's {step.name} failed: {error}" if step.guards else "")


def _interest(step: HookStep, call: Call | None) -> Interest:
    try:
        is_off = call is not None and step.name in call.workspace.settings.hook_steps_off
        watched = not is_off and (call is None or step.watches(call))
    except Exception as error:  # in doubt the step runs, and meets the fault itself
        logger.info("cannot tell what the %s watches", step.name, exc_info=error)
        watched = True
    clues = None if watched is True else sorted({clue.casefold() for clue in watched or ()})
    return Interest(list(step.moments), list(step.actions), clues, step.guards)


def _combined(said: list[Advice]) -> Advice:
    """Join the steps' advice. What does not fit is left out whole, so that no fence stays open."""
    context = ""
    for advice in said:
        if advice.context and len(context) + len(advice.context) < MAX_CONTEXT_CHARS:
            context += f"{advice.context}\n"
    return Advice(context.rstrip(), "\n".join(advice.deny for advice in said if advice.deny))


@contextmanager
def _running_steps() -> Iterator[None]:
    token = in_hook_step.set(True)
    try:
        yield
    finally:
        in_hook_step.reset(token)
