"""`re-embed`: change a project's embedding model while it keeps answering."""

from functools import partial

from pydantic import Field

from graphlore.embed.models import is_off
from graphlore.errors import InvalidInput, ModelUnavailable
from graphlore.projection.deadline import Deadline
from graphlore.projection.vectors import VectorProjector
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.database import retry_after_damage
from graphlore.util.validation import Name


class ReEmbed(Arguments):
    model: Name | None = Field(None, description="A name, a folder, or endpoint:NAME")
    reset: bool = Field(False, description="Go back to the model of GRAPHLORE_EMBEDDER")
    drop_old: bool = Field(False, description="Then delete other models' vectors from the store")


@verb("model", effect="writes", reach="local", name="re-embed", section="Upkeep")
def re_embed(call: Call, arguments: ReEmbed) -> Reply:
    """Change this project's embedding model. The old one answers until the new one's vectors are
    complete. Without MODEL, complete those of the current one. If it is cut short, run it again."""
    project, models = call.project, call.workspace.models
    choice = project.vectors
    if choice is None or models.configured is None:
        raise InvalidInput("vectors are off; unset GRAPHLORE_EMBEDDER=none first")
    if arguments.model and arguments.reset:
        raise InvalidInput("give a model or reset, not both")
    if arguments.model and is_off(arguments.model):
        raise InvalidInput("to turn vectors off, set GRAPHLORE_EMBEDDER=none")

    if arguments.reset or not (arguments.model or choice.chosen):
        chosen, embedder = None, models.configured
    else:
        chosen = embedder = models.embedder(arguments.model or choice.wanted.name)
    computed = embedder.computed
    try:
        embedder.warm_up().result()  # however long its download takes
        retry_after_damage(partial(_complete, call, choice.projector(embedder)))
    except ModelUnavailable as error:
        kept = "the project's model is unchanged, and what was embedded is kept"
        raise ModelUnavailable(f"{error}; {kept}") from error
    choice.choose(chosen)

    old = sorted(project.projector.cursor().embedded.keys() - {embedder.tag})
    for tag in old if arguments.drop_old else ():
        project.store.drop_vectors(tag)
    data = {
        "embedder": embedder.name,
        "chosen": chosen is not None,
        "embedded": embedder.computed - computed,
        "dropped": len(old) if arguments.drop_old else 0,
    }
    lines = [f"{project.name} uses {embedder.name}; {data['embedded']} passages were embedded."]
    if chosen:
        lines.append("This choice outranks GRAPHLORE_EMBEDDER until `graphlore re-embed --reset`.")
    if old and arguments.drop_old:
        lines.append("Older vectors were dropped.")
    elif old:
        lines.append("Older vectors are kept; `graphlore re-embed --drop-old` deletes them.")
    return Reply(data, "\n".join(lines))


def _complete(call: Call, vectors: VectorProjector) -> None:
    for _ in range(2):  # the second pass takes what was written during the first
        call.project.catch_up(progress=call.progress, vectors=False)
        vectors.catch_up(call.project.projector.cursor(), Deadline(), call.progress)
