"""What the sessions feature adds to Graphlore."""

from graphlore.features.privacy.checks import StoredTexts
from graphlore.features.sessions import blobs, injection
from graphlore.features.sessions.activity import hook_activity
from graphlore.features.sessions.calls import calls
from graphlore.features.sessions.capture import CAPTURE
from graphlore.features.sessions.captured_turns import TURN_MATCHER
from graphlore.features.sessions.erasure import ERASURE_RULES, KEPT_OUTPUT
from graphlore.features.sessions.lookup import hook_files, hook_recall
from graphlore.features.sessions.origin import CAPTURED_ORIGIN
from graphlore.features.sessions.output import output
from graphlore.features.sessions.session_list import sessions
from graphlore.features.sessions.transcripts import claude_code, codex
from graphlore.features.sessions.upkeep import UPKEEP, take_in_first
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="sessions",
    requires=["erasure", "importer", "memory", "privacy", "staleness", "sync"],
    verbs=[sessions, output, calls, hook_recall, hook_files, hook_activity],
    extends={every_verb: Extension("agent", around=take_in_first)},
    hooks=[
        CAPTURE,
        UPKEEP,
        injection.BRIEF,
        injection.PREFERENCES,
        injection.RECOVERY,
        injection.PROMPT,
        injection.GOTCHAS,
        injection.FIXES,
    ],
    provides=[
        CAPTURED_ORIGIN,
        ERASURE_RULES,
        KEPT_OUTPUT,
        StoredTexts(blobs.texts),
        TURN_MATCHER,
        claude_code.FORMAT,
        codex.FORMAT,
    ],
)
