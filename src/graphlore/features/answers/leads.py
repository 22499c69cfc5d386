"""Put a few rows of an exact answer before the hits of a search, within the same budget."""

from dataclasses import replace

from graphlore.features.answers.answer import Answer, Row
from graphlore.features.memory.recall import Recall
from graphlore.recall.reply import TEXT_TOKENS
from graphlore.reply import Reply
from graphlore.text.fence import OPEN, fenced, to_json
from graphlore.text.tokens import count_tokens

_MOST_ROWS = 4
_LEAST_TOKENS = 400  # of a budget that has room for both


def lead_rows(arguments: Recall) -> int:
    """How many rows a lead may have. The search keeps more than half of a small reply."""
    is_tight = (arguments.max_tokens or TEXT_TOKENS) < _LEAST_TOKENS
    return 0 if is_tight else min(_MOST_ROWS, (arguments.limit - 1) // 2)


def leaving_room(lead: Answer, arguments: Recall) -> Recall:
    """The arguments for the search. In JSON the lead is apart from the hits, and takes none."""
    count = min(lead_rows(arguments), len(lead.rows))
    limit = arguments.limit - (0 if arguments.format == "json" else count)
    if budget := arguments.max_tokens:
        budget -= min(budget // 2, _tokens(_with(lead, count, Reply({}), arguments), arguments))
    return arguments.model_copy(update={"limit": limit, "max_tokens": budget})


def led_by(lead: Answer, searched: Reply, arguments: Recall) -> tuple[Reply, list[Row]]:
    """The reply with as many of the lead's rows as fit, and those rows."""
    budget = arguments.max_tokens or (None if arguments.format == "json" else TEXT_TOKENS)
    most = min(lead_rows(arguments), len(lead.rows))
    for count in range(most, 0, -1) or [0]:
        reply = _with(lead, count, searched, arguments)
        if not budget or _tokens(reply, arguments) <= budget:
            return reply, lead.rows[:count]
    return searched, []


def _with(lead: Answer, count: int, searched: Reply, arguments: Recall) -> Reply:
    """The search's word that nothing is known is left out, since the lead belies it."""
    if arguments.format == "json":
        return searched.plus({"lead": lead.as_json(count)})
    lines = [*lead.lines(count), *["…"] * (count < len(lead.rows))]
    if OPEN in searched.body:
        is_weak = "\nconfidence: unlikely" in searched.body
        hits = searched.body[searched.body.index(OPEN) :] if is_weak else searched.body
        rest = ["The search finds:", hits]
    else:
        rest = [line for line in searched.body.splitlines() if line.startswith("degraded: ")]
    return replace(searched, body="\n".join([fenced(lines), *rest]))


def _tokens(reply: Reply, arguments: Recall) -> int:
    return count_tokens(to_json(reply.data) if arguments.format == "json" else reply.text)
