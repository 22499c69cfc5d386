"""Every verb, in the order in which the doors offer them, and what features add to the core."""

from typing import Any

from graphlore.features import curate_parts as curate
from graphlore.features import trust_parts as trust
from graphlore.features.admin.cypher import cypher
from graphlore.features.admin.doctor import Check, doctor
from graphlore.features.admin.re_embed import re_embed
from graphlore.features.admin.rebuild import rebuild
from graphlore.features.admin.related_projects import check_related_projects, name_related_projects
from graphlore.features.admin.status import status
from graphlore.features.admin.verify import verify
from graphlore.features.code.hooks import CODE_HOOKS
from graphlore.features.code.index import code_state, code_update, index
from graphlore.features.code.outline import memories_about, outline
from graphlore.features.code.projection import CODE_GRAPH
from graphlore.features.erasure.verbs import erase
from graphlore.features.importer.editions import SOURCES
from graphlore.features.importer.readers.format import Format
from graphlore.features.importer.revisions import revise
from graphlore.features.importer.verbs import import_
from graphlore.features.install.checks import check_agents, check_inbox
from graphlore.features.install.init import init
from graphlore.features.install.session_check import check_sessions
from graphlore.features.items.tables import ITEMS
from graphlore.features.items.verbs import item_get, item_namespaces, item_search
from graphlore.features.learning import parts as learn
from graphlore.features.memory.brief import brief
from graphlore.features.memory.link import link
from graphlore.features.memory.pins import PINS
from graphlore.features.memory.preferences import keep_personal, prefer
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.features.memory.retract import forget, retract
from graphlore.features.memory.show import show
from graphlore.features.missions import parts as team
from graphlore.features.privacy.kept import kept
from graphlore.features.privacy.masking.audit import check_secrets
from graphlore.features.privacy.masking.extension import mask_secrets
from graphlore.features.privacy.pause import pause, respect_pause, resume
from graphlore.features.sessions import injection
from graphlore.features.sessions.activity import hook_activity
from graphlore.features.sessions.calls import calls
from graphlore.features.sessions.capture import CAPTURE
from graphlore.features.sessions.lookup import hook_files, hook_recall
from graphlore.features.sessions.output import output
from graphlore.features.sessions.upkeep import UPKEEP, take_in_first
from graphlore.features.sharing.extensions import follow_repository
from graphlore.features.sharing.snapshot import FOLLOWING
from graphlore.features.sharing.verbs import share
from graphlore.features.staleness.events import ANCHORS
from graphlore.features.staleness.extensions import follow_git
from graphlore.features.staleness.verbs import anchored, confirm, reanchor, stale
from graphlore.features.sync.push import push
from graphlore.features.sync.receive import receive
from graphlore.features.tracing.spans import trace_calls
from graphlore.features.tracing.trace import trace
from graphlore.runtime.feature import Feature
from graphlore.runtime.hook_step import HookStep
from graphlore.runtime.project_names import name_unknown_kind, refuse_unknown_project
from graphlore.runtime.verb import Step, Verb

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
    *(injection.BRIEF, injection.PREFERENCES, injection.RECOVERY),
    *(injection.PROMPT, injection.GOTCHAS, injection.FIXES),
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
