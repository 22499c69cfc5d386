"""Answer a question exactly if the graph can, and else leave it to the search."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from graphlore.features.answers import history, rows, structure
from graphlore.features.answers.answer import UNCHECKED, Answer, Row, recall_reply
from graphlore.features.answers.graph import Graph
from graphlore.features.answers.questions import Question, readings
from graphlore.features.answers.reads import ask_the_graph, checked, leave_receipt_of
from graphlore.features.answers.why import explanation
from graphlore.features.answers.working_copy import ENCLOSED, Findings, WorkingCopy
from graphlore.features.memory.recall import Recall
from graphlore.features.staleness.former_names import as_asked
from graphlore.recall.reply import TEXT_TOKENS
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.store.contract import View
from graphlore.text.times.spans import EARLIEST, LATEST, Span
from graphlore.text.times.zones import asker_zone, in_zone

_MOST_NOTES = 3
# The topics that can be answered from a part of the memories. Commits have dates, but no tags.
_OF_RELATIONS = ("connection", "dependents", "dependencies")
_OF_COMMITS = ("latest", "period", "authors", "companions")


def answer_exactly(call: Call, proceed: Proceed, arguments: Recall) -> Reply:
    questions = _questions(call, as_asked(call, arguments))
    if not questions:
        return proceed(arguments)
    if copy := WorkingCopy.of(call):
        _look(copy, questions).send_with(call)
    if call.has_log:
        exact = _from_the_graph(call, copy, questions, arguments)
        if exact and arguments.explain:  # the hits to explain are those of the search
            return proceed(arguments).plus({"answer": exact.data["answer"]})
        return exact or proceed(arguments)
    reply = proceed(arguments)
    if (sent := reply.data.pop(UNCHECKED, None)) is None or copy is None:
        return reply
    answer, own_notes = copy.checked(Answer.model_validate(sent["answer"])), sent["notes"]
    if (fitted := _fitted(answer, reply.data["degraded"], arguments)) is None:
        return reply
    notes = (*fitted[0].notes, *reply.notes[own_notes:])
    return replace(fitted[0], data=reply.data | fitted[0].data, notes=notes)


def _questions(call: Call, arguments: Recall) -> list[Question]:
    has_room_for_both = call.has_log and arguments.format == "json" and not arguments.max_tokens
    is_only_ranking = arguments.explain and not has_room_for_both
    is_special = arguments.as_of or arguments.known_at or arguments.history or is_only_ranking
    is_narrowed = arguments.projects or arguments.kind not in (None, "commit")
    if is_special or is_narrowed or not call.workspace.settings.exact_answers:
        return []
    now = in_zone(arguments.now or datetime.now(UTC), asker_zone())
    found = [each for each in readings(arguments.query, now) if each.names or not arguments.about]
    filters = arguments.filters
    return _narrowed(found, filters) if filters.is_filtered else found


def _narrowed(questions: list[Question], filters: View) -> list[Question]:
    """The readings that have an answer under the filters, each limited to their span of time."""
    topics = _OF_RELATIONS if filters.tags else _OF_RELATIONS + _OF_COMMITS
    start, end = filters.since or EARLIEST, min(filters.until + timedelta(microseconds=1), LATEST)
    narrowed = []
    for each in questions:
        asked = each.span or Span(start, end)
        span = Span(max(asked.start, start), min(asked.end, end))
        if each.topic in topics and span.start < span.end:
            narrowed.append(each._replace(span=span) if each.topic in _OF_COMMITS else each)
    return narrowed


def _look(copy: WorkingCopy, questions: list[Question]) -> Findings:
    """Git is asked about one reading: the first whose names are files, or else the shortest."""
    files = copy.about_names({name for each in questions for name in each.names}).files
    chosen = min(
        questions, key=lambda q: (not all(map(files.get, q.names)), len(" ".join(q.names).split()))
    )
    return copy.about_question(chosen).model_copy(update={"files": files, "topic": chosen.topic})


def _from_the_graph(
    call: Call, copy: WorkingCopy | None, questions: list[Question], arguments: Recall
) -> Reply | None:
    most = arguments.limit + 1  # one more than is shown, to tell that there are more

    def first_answer(graph: Graph) -> Answer | None:
        for question in questions:
            answer = _answer(graph, question, min(question.most or most, most))
            if answer and graph.is_filtered:
                answer = _said_to_be_filtered(answer)
            if answer:
                return checked(graph, copy, answer)
        return None

    answer, lacks = ask_the_graph(call, first_answer, arguments.now, arguments.filters)
    if answer is None or (fitted := _fitted(answer, lacks, arguments)) is None:
        return None
    reply, shown = fitted
    leave_receipt_of(call, "recall", shown, arguments.query)
    if ENCLOSED in call.enclosed and not call.is_beside_the_agent:
        sent = {"answer": answer.model_dump(mode="json"), "notes": len(reply.notes)}
        return reply.plus({UNCHECKED: sent})
    return reply


def _said_to_be_filtered(answer: Answer) -> Answer | None:
    """None if the filters have left no row: the search then says that nothing matches."""
    summary = f"Within the filters: {answer.summary}"
    return answer.model_copy(update={"summary": summary}) if answer.rows else None


def _fitted(answer: Answer, lacks: list[str], arguments: Recall) -> tuple[Reply, list[Row]] | None:
    as_json = arguments.format == "json"
    budget = arguments.max_tokens or (None if as_json else TEXT_TOKENS)
    return recall_reply(answer, lacks, as_json, arguments.limit, budget)


def _answer(graph: Graph, question: Question, most: int) -> Answer | None:
    topic = question.topic
    if topic == "period":
        return history.period(graph, question.span, most)
    if topic == "definition":
        return structure.definition(graph, question.names[0], most)
    if topic == "reason":
        return _reason(graph)
    files = [graph.files_called(name, question.means_a_file) for name in question.names]
    for name, paths in zip(question.names, files, strict=True):
        if len(paths) > 1:
            summary = f"{name} could be {', '.join(paths[:8])}. Ask again with the path."
            return Answer(topic="ambiguous", summary=summary, rows=[])
    names = [paths[0] if paths else name for name, paths in zip(question.names, files, strict=True)]
    name, path = names[0], next(iter(files[0]), None)
    match topic:
        case "connection":
            answer = structure.connection(graph, *names)
            return answer or (
                history.changed_together(graph, name, names[1], most) if all(files) else None
            )
        case "dependents" | "dependencies":
            answer = structure.dependence(graph, name, topic == "dependents", most)
            return _with_notes(graph, name, answer, most)
        case "importers":
            return structure.importers(graph, name, path, most)
    if path is None and topic in ("authors", "companions"):
        return _of_its_file(graph, question, most)
    if path is None:
        return history.of_symbol(graph, question, most) if graph.findings.topic == topic else None
    match topic:
        case "imports":
            return structure.imports(graph, path, most)
        case "latest":
            return history.latest(graph, path, most, question.span)
        case "added":
            return history.added(graph, path)
        case "removed":
            return history.removed(graph, path)
        case "companions":
            return history.companions(graph, path, most)
    return _with_notes(graph, path, history.authors(graph, path, most), most)


def _of_its_file(graph: Graph, question: Question, most: int) -> Answer | None:
    """Answer for the file that defines a symbol, unless its name could be a plain word."""
    name = question.names[0]
    paths = {each.path for each in graph.definitions(name) if each.name.endswith(name)}
    if len(paths) != 1 or (name.isalpha() and name.islower()):
        return None
    answer = _answer(graph, question._replace(names=(path := paths.pop(),)), most)
    summary = f"{name} is defined in {path}. {answer and answer.summary}"
    return answer and answer.model_copy(update={"summary": summary})


def _reason(graph: Graph) -> Answer | None:
    if graph.findings.topic != "reason" or not graph.findings.places:
        return None
    parts = explanation(graph)
    listed = [row for part in parts if part.topic != "added" for row in part.rows]
    return Answer(topic="reason", summary=parts[0].summary, rows=listed)


def _with_notes(graph: Graph, name: str, answer: Answer | None, most: int) -> Answer | None:
    """End with the latest notes on it, which may say what no edge does."""
    if answer is None:
        return None
    cited = {row.data["id"] for row in answer.rows}
    notes = [note for note in graph.written_notes(name) if note.id not in cited]
    more = rows.first((rows.memory_row(graph, note) for note in notes), min(_MOST_NOTES, most // 3))
    room = most - 1 - len(more)
    listed = [*answer.rows[:room], *more, *answer.rows[room:]]
    return answer.model_copy(update={"rows": listed})
