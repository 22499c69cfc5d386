"""Has episodes written when the agent stops, and at a session's start for those that lack them."""

from graphlore.features.sessions.capture import activity
from graphlore.features.sessions.episodes.verbs import catch_up_episodes, write_episodes
from graphlore.runtime import hook_notes
from graphlore.runtime.call import Call
from graphlore.runtime.hook_step import Hook, HookStep

_BEFORE_THE_BRIEF, _AT_EACH_START = 3, 100  # sessions
_NOTES = "", "episodes"  # of no one session


def _is_on(call: Call) -> bool:
    return call.workspace.settings.episodes


def _write(hook: Hook) -> None:
    if hook.event.moment != "start":
        hook.ask(write_episodes, session=hook.event.session)
        return
    with hook_notes.for_update(hook.mailbox, *_NOTES) as notes:
        reply = hook.ask(catch_up_episodes, after=notes.get("after", 0), limit=_AT_EACH_START)
        notes["after"] = reply.data["next"]


def _write_latest(hook: Hook) -> None:
    """The session before this one may have been killed, and the brief should tell of it."""
    if not hook.call.has_log:
        activity.deliver(hook.mailbox, hook.call.workspace)
    after = hook_notes.read(hook.mailbox, *_NOTES).get("after", 0)
    hook.ask(catch_up_episodes, after=after, limit=_BEFORE_THE_BRIEF, latest=True)


EPISODES = HookStep("episodes", ["start", "stop", "end"], _write, watches=_is_on, deferred=True)
LATEST_EPISODES = HookStep("latest episodes", ["start"], _write_latest, watches=_is_on)
