"""The reply of `task_claim`: the task, its history, and the memories that bear on it."""

from functools import partial

from graphlore.errors import GraphloreError
from graphlore.features.missions import cards
from graphlore.features.missions.context import Context
from graphlore.features.missions.records import Renewal
from graphlore.features.missions.task_history import detail_lines, task_details
from graphlore.index import lexicon
from graphlore.log.event import Event, Json
from graphlore.recall.budget import clipped
from graphlore.recall.excerpts import within_tokens, worth_showing
from graphlore.recall.hits import Hit
from graphlore.recall.lines import hit_line
from graphlore.recall.receipts import leave_receipt
from graphlore.recall.search import search
from graphlore.reply import Reply
from graphlore.store.contract import View
from graphlore.text.fence import as_data, fenced
from graphlore.text.names.entities import MAX_NAME_CHARS
from graphlore.text.tokens import clip

_MOST_MEMORIES = 5
_MOST_HISTORY = 10
_DETAILS_TOKENS = 400
_LASTS: dict[Renewal, str] = {
    "process": "The lease renews itself while this session lives",
    "calls": "The lease lasts {ttl} from your latest call to Graphlore",
    "never": "The lease lasts {ttl}, which task_renew begins anew",
}


def briefing(context: Context, claimed: Event) -> Reply:
    id, seconds, renewal = (claimed.links[name] for name in ("task", "seconds", "renewal"))
    info = task_details(context, id, _MOST_HISTORY)
    hits, degraded = _memories(context, info)
    short = cards.shortened(info, _DETAILS_TOKENS) | {
        "lease": None,
        "history": list(map(cards.shortened, info["history"])),
        "depends_on": list(map(cards.shortened, info["depends_on"][-_MOST_HISTORY:])),
    }
    learned = {entry["id"] for entry in info["history"]}
    remembered = [hit_line(hit) for hit in hits if hit.memory.id not in learned]
    lasts = _LASTS[renewal].format(ttl=duration(seconds))
    lines = [
        f"Claimed task {id} with lease {claimed.id}. {lasts}. End with task_done, task_fail or "
        "task_release.",
        fenced(detail_lines(short) + (["Memories:", *remembered] if remembered else [])),
        *(f"degraded: {as_data(reason)}" for reason in degraded),
    ]
    leave_receipt(
        context.project, context.actor.agent, "task_claim", hits, task=id, lease=claimed.id
    )
    data = info | {"lease": claimed.id, "ttl": seconds, "renewal": renewal, "degraded": degraded}
    return Reply(data | {"memories": [hit.as_json() for hit in hits]}, "\n".join(lines))


def duration(seconds: float) -> str:
    size, unit = next(((s, u) for s, u in ((3600, "h"), (60, "m")) if not seconds % s), (1, "s"))
    return f"{seconds / size:g}{unit}"


def _memories(context: Context, task: Json) -> tuple[list[Hit], list[str]]:
    """Search for memories about the task. A failure is reported, and does not undo the claim."""
    project, call = context.project, context.call
    query = f"{task['title']}\n{clip(task['details'] or '', _DETAILS_TOKENS)}"
    about = [file for file in task["files"] if len(file) <= MAX_NAME_CHARS and file.isprintable()]
    try:
        with context.reading() as db:
            if not lexicon.totals(db).memories:
                return [], []
        now = project.journal.present()
        view = View(now, now, agent=call.agent)
        answer = search(project, query, about, view, _MOST_MEMORIES, rankers=call.rankers)
    except GraphloreError as error:
        return [], [f"not searched: {error}"]
    hits = worth_showing(answer.hits) if answer.hits else []
    if answer.confidence.label == "unlikely":  # a title is no question, but its files still count
        hits = [h for h in answer.hits if {e.name for e in h.memory.entities.values()} & {*about}]
    due = call.selected([hit.memory.id for hit in hits])
    hits = [hit for hit in hits if hit.memory.id in due]
    shorten = partial(within_tokens, answer.retrieved.question) if answer.retrieved else clipped
    return call.flagged([shorten(hit, cards.LINE_TOKENS) for hit in hits]), answer.degraded
