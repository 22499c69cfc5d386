"""What the sessions feature adds to Graphlore."""

from graphlore.features.memory.recall import recall
from graphlore.features.memory.show import show
from graphlore.features.privacy.checks import StoredTexts
from graphlore.features.sessions.capture import blobs
from graphlore.features.sessions.capture.activity import hook_activity
from graphlore.features.sessions.capture.cleanup import UPKEEP
from graphlore.features.sessions.capture.hooks import CAPTURE
from graphlore.features.sessions.capture.origin import CAPTURED_ORIGIN
from graphlore.features.sessions.capture.turns import TURN_MATCHER
from graphlore.features.sessions.episodes.brief import LATEST_WORK
from graphlore.features.sessions.episodes.erasure import EPISODE_ERASURE
from graphlore.features.sessions.episodes.hooks import EPISODES, LATEST_EPISODES
from graphlore.features.sessions.episodes.narration import Narration, list_turns, without_narration
from graphlore.features.sessions.episodes.projection import episode_edges
from graphlore.features.sessions.episodes.verbs import (
    catch_up_episodes,
    import_episodes,
    write_episodes,
)
from graphlore.features.sessions.erasure import ERASURE_RULES, KEPT_OUTPUT
from graphlore.features.sessions.extensions import take_in_first
from graphlore.features.sessions.injection import hooks as injection
from graphlore.features.sessions.injection.lookup import hook_files, hook_recall
from graphlore.features.sessions.requests import with_requests_lower
from graphlore.features.sessions.transcripts import claude_code, codex, gemini, opencode
from graphlore.features.sessions.transcripts.discovery import TRANSCRIPT_FINDER
from graphlore.features.sessions.transcripts.forgotten_turns import FORGOTTEN_TURNS
from graphlore.features.sessions.verbs.calls import calls
from graphlore.features.sessions.verbs.output import output
from graphlore.features.sessions.verbs.sessions import sessions
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="sessions",
    requires=["erasure", "importer", "memory", "privacy", "staleness", "sync"],
    verbs=[
        sessions,
        output,
        calls,
        hook_recall,
        hook_files,
        hook_activity,
        write_episodes,
        import_episodes,
        catch_up_episodes,
    ],
    reducers=[Narration()],
    project=episode_edges,
    extends={
        every_verb: Extension("agent", around=take_in_first),
        (recall, hook_recall): Extension(rank=without_narration),
        recall: Extension(rank=with_requests_lower),
        show: Extension(section=list_turns),
    },
    hooks=[
        CAPTURE,
        UPKEEP,
        EPISODES,
        LATEST_EPISODES,
        injection.BRIEF,
        injection.PREFERENCES,
        injection.RECOVERY,
        injection.PROMPT,
        injection.GOTCHAS,
        injection.FIXES,
    ],
    provides=[
        FORGOTTEN_TURNS,
        LATEST_WORK,
        CAPTURED_ORIGIN,
        EPISODE_ERASURE,
        ERASURE_RULES,
        KEPT_OUTPUT,
        StoredTexts(blobs.texts),
        TURN_MATCHER,
        claude_code.FORMAT,
        codex.FORMAT,
        gemini.FORMAT,
        opencode.FORMAT,
        TRANSCRIPT_FINDER,
    ],
)
