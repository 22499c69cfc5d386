"""Masks every write before the log, the spool or a team server sees it."""

from dataclasses import replace
from typing import Any

from graphlore.features.memory.remember import Remember, remember
from graphlore.features.privacy.arguments import SelfMasked, masked
from graphlore.features.privacy.masking import is_masked
from graphlore.features.privacy.retries import unmasked_twin
from graphlore.projection.provenance import Provenance
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Verb


def is_masked_write(verb: Verb[Any]) -> bool:
    """Whether the extension masks this verb. A read stores only a digest of its words."""
    return verb.effect != "reads" and not issubclass(verb.arguments, SelfMasked)


def mask_secrets(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    if not call.workspace.settings.redact:
        return proceed(arguments)
    hidden = masked(arguments)
    if isinstance(arguments, Remember) and (twin := _kept_unmasked(call, hidden, arguments)):
        return remember.run(replace(call, provenance=Provenance(twin)), hidden)
    reply = proceed(hidden)
    if hidden is arguments:
        return reply
    return reply.plus({"redacted": True}, "What looked like a secret was masked.")


def _kept_unmasked(call: Call, hidden: Remember, given: Remember) -> str | None:
    if not hidden.ref or not call.has_log or call.provenance.id_is_promised:
        return None
    if hidden is given and not is_masked(str(vars(hidden))):  # much cheaper than its draft
        return None
    journal = call.project.journal
    journal.refresh()
    with journal.reading() as db:
        before = None if hidden is given else given.draft()
        return unmasked_twin(journal, db, call.agent, hidden.draft(), before)
