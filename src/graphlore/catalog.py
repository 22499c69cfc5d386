"""Every verb, in the order in which the doors offer them, and what features add to the core."""

from typing import Any

from graphlore.capture.anchors.events import ANCHORS
from graphlore.capture.anchors.stale import anchored, confirm, reanchor, stale
from graphlore.capture.anchors.step import follow_git
from graphlore.capture.code.graph import CODE_GRAPH
from graphlore.capture.code.hooks import CODE_HOOKS
from graphlore.capture.code.indexing import code_state, code_update, index
from graphlore.capture.code.outline import memories_about, outline
from graphlore.capture.editions import SOURCES
from graphlore.capture.hooks import telling
from graphlore.capture.hooks.activity import hook_activity
from graphlore.capture.hooks.calls import calls
from graphlore.capture.hooks.capturing import CAPTURE
from graphlore.capture.hooks.lookup import hook_files, hook_recall
from graphlore.capture.hooks.step import HookStep
from graphlore.capture.hooks.upkeep import UPKEEP, take_in_first
from graphlore.capture.importing import import_
from graphlore.capture.install.checks import check_agents, check_inbox
from graphlore.capture.install.init import init
from graphlore.capture.install.sessions import check_sessions
from graphlore.capture.kept import kept
from graphlore.capture.off_the_record import pause, respect_pause, resume
from graphlore.capture.output import output
from graphlore.capture.preferences import keep_personal, prefer
from graphlore.capture.pushing import push
from graphlore.capture.readers.format import Format
from graphlore.capture.receiving import receive
from graphlore.capture.redaction.audit import check_secrets
from graphlore.capture.redaction.step import mask_secrets
from graphlore.capture.revising import revise
from graphlore.capture.sharing.following import follow_repository
from graphlore.capture.sharing.snapshot import FOLLOWING
from graphlore.capture.sharing.writing import share
from graphlore.curate import parts as curate
from graphlore.curate.pins import PINS
from graphlore.interop.item_index import ITEMS
from graphlore.interop.items import item_get, item_namespaces, item_search
from graphlore.interop.spans import trace_calls
from graphlore.interop.trace import trace
from graphlore.learn import parts as learn
from graphlore.projection.feature import Feature
from graphlore.team import parts as team
from graphlore.trust import parts as trust
from graphlore.trust.erasure.forgetting import erase
from graphlore.verbs.brief import brief
from graphlore.verbs.cypher import cypher
from graphlore.verbs.doctor import Check, doctor
from graphlore.verbs.link import link
from graphlore.verbs.mistyped import name_unknown_kind, refuse_unknown_project
from graphlore.verbs.re_embed import re_embed
from graphlore.verbs.rebuild import rebuild
from graphlore.verbs.recall import recall
from graphlore.verbs.related import check_related_projects, name_related_projects
from graphlore.verbs.remember import remember
from graphlore.verbs.show import show
from graphlore.verbs.status import status
from graphlore.verbs.verb import Step, Verb
from graphlore.verbs.verify import verify
from graphlore.verbs.withdraw import forget, retract

_ALL: list[Verb[Any]] = [
    *(recall, remember, brief, show, link, retract, forget),
    *(outline, index, stale, confirm),
    *(init, prefer, output, calls),
    *(import_, push, status, verify, rebuild, re_embed, cypher, doctor),
    *(pause, resume, kept, share),
    *learn.VERBS,
    *team.VERBS,
    *trust.VERBS,
    *curate.VERBS,
    trace,
]
VERBS = {verb.name: verb for verb in _ALL}

# The service halves of verbs that run beside the agent. No door offers them.
SERVICES: list[Verb[Any]] = [
    receive,
    revise,
    anchored,
    reanchor,
    code_state,
    code_update,
    memories_about,
    *(item_get, item_search, item_namespaces),
    *(hook_recall, hook_files, hook_activity),
    *learn.SERVICES,
    *trust.SERVICES,
]

# Each group of commands, with its line of help.
GROUPS: dict[str, str] = {**learn.GROUPS, **team.GROUPS, **trust.GROUPS}

FEATURES: list[Feature] = [SOURCES, FOLLOWING, ANCHORS, CODE_GRAPH, ITEMS, PINS]
FEATURES += [team.FEATURE, *learn.FEATURES, *trust.FEATURES]

# What `forget` runs where the log is. It knows every feature that keeps content.
ERASE = erase

# What `import` tries before its own formats. The first that recognises a file reads it.
FORMATS: list[Format] = []

# The first is the outermost.
STEPS: list[Step] = [
    trace_calls,
    keep_personal,
    take_in_first,
    refuse_unknown_project,
    respect_pause,
    *team.STEPS,
    *curate.STEPS,
    *learn.STEPS,
    mask_secrets,
    name_related_projects,
    follow_repository,
    follow_git,
    name_unknown_kind,
    *trust.STEPS,
]

# What they say reaches the agent in this order.
HOOK_STEPS: list[HookStep] = [
    *(CAPTURE, UPKEEP),
    *(telling.BRIEF, telling.PREFERENCES, telling.RECOVERY),
    *(telling.PROMPT, telling.GOTCHAS, telling.FIXES),
    *CODE_HOOKS,
    *team.HOOK_STEPS,
    *learn.HOOK_STEPS,
    *trust.HOOK_STEPS,
]

# What `doctor` checks after the core.
CHECKS: dict[str, Check] = {
    "projects": check_related_projects,
    "agents": check_agents,
    "inbox": check_inbox,
    "secrets": check_secrets,
    "sessions": check_sessions,
}
