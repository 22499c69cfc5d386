"""Taking a memory back: from answers, or from existence."""

from contextlib import nullcontext

from graphlore.embed.cache import erase_cached
from graphlore.errors import CannotWrite, StoreUnavailable
from graphlore.projection import decisions
from graphlore.store import delete_unused_store
from graphlore.validation import Name, Query
from graphlore.verbs.verb import Arguments, Call, Reply, verb


class Withdraw(Arguments):
    id: Name
    why: Query | None = None


@verb("id", effect="writes")
def retract(call: Call, arguments: Withdraw) -> Reply:
    """Mark a memory as wrong. It leaves answers and stays in history."""
    id, why = arguments.id, arguments.why
    written = call.project.write(
        lambda log: decisions.retract(log, call.agent, id, why, call.provenance)
    )
    return Reply({"id": id, "seq": written.seq}, f"Retracted {id}.")


@verb("id", effect="destroys")
def forget(call: Call, arguments: Withdraw) -> Reply:
    """Erase a memory for good. Only for a secret, or when the user asks; else retract."""
    project, id, why = call.project, arguments.id, arguments.why
    project.journal.refresh()
    memory = project.memory(id)
    texts = list(memory.passage_texts().values()) if memory else []

    def erase_copies() -> None:
        with project.vectors.paused() if project.vectors else nullcontext():
            erase_cached(project.settings.vector_folder, texts)
        delete_unused_store(project.settings, project.folder)

    if memory:  # first as well, because after a crash the text could no longer name its vectors
        erase_copies()
    written = project.write(lambda log: decisions.forget(log, call.agent, id, why, call.provenance))
    erase_copies()
    data = {"id": id, "seq": written.seq}
    try:
        project.catch_up(progress=call.progress, vectors=False)
    except CannotWrite as error:
        pending = f"the erasure is finished when there is room: {error}"
        return Reply(data | {"degraded": [pending]}, f"Marked {id} as forgotten, but {pending}.")
    except StoreUnavailable as error:
        pending = f"the store keeps its copy until it is next reached: {error}"
        return Reply(data | {"degraded": [pending]}, f"Erased {id} from the log, but {pending}.")
    return Reply(data, f"Erased {id}.")
