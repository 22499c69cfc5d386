"""What the sessions feature adds to Graphlore."""

from graphlore.features.privacy.checks import StoredTexts
from graphlore.features.sessions.capture import blobs
from graphlore.features.sessions.capture.activity import hook_activity
from graphlore.features.sessions.capture.cleanup import UPKEEP
from graphlore.features.sessions.capture.hooks import CAPTURE
from graphlore.features.sessions.capture.origin import CAPTURED_ORIGIN
from graphlore.features.sessions.capture.turns import TURN_MATCHER
from graphlore.features.sessions.erasure import ERASURE_RULES, KEPT_OUTPUT
from graphlore.features.sessions.extensions import take_in_first
from graphlore.features.sessions.injection import hooks as injection
from graphlore.features.sessions.injection.lookup import hook_files, hook_recall
from graphlore.features.sessions.transcripts import claude_code, codex
from graphlore.features.sessions.transcripts.forgotten_turns import FORGOTTEN_TURNS
from graphlore.features.sessions.verbs.calls import calls
from graphlore.features.sessions.verbs.output import output
from graphlore.features.sessions.verbs.sessions import sessions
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
        FORGOTTEN_TURNS,
        CAPTURED_ORIGIN,
        ERASURE_RULES,
        KEPT_OUTPUT,
        StoredTexts(blobs.texts),
        TURN_MATCHER,
        claude_code.FORMAT,
        codex.FORMAT,
    ],
)
