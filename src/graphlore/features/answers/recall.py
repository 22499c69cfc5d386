"""Answer a question exactly if the graph can, and else leave it to the search, with a lead."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from graphlore.features.answers.answer import UNCHECKED, Answer, Row, recall_reply
from graphlore.features.answers.gone_files import name_the_repository
from graphlore.features.answers.graph import Graph
from graphlore.features.answers.leads import lead_rows, leaving_room, led_by
from graphlore.features.answers.loose_questions import loose_readings
from graphlore.features.answers.questions import Question, readings
from graphlore.features.answers.reads import (
    ask_the_graph,
    checked,
    leave_receipt_of,
    may_know_a_repository,
)
from graphlore.features.answers.topics import answer_to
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

_MOST_LOOKS = 4  # loose readings that git is asked about
# The topics that can be answered from a part of the memories. Commits have dates, but no tags.
_OF_RELATIONS = ("connection", "dependents", "dependencies")
_OF_COMMITS = ("latest", "period", "authors", "companions")


def answer_exactly(call: Call, proceed: Proceed, arguments: Recall) -> Reply:
    if copy := WorkingCopy.of(call):
        name_the_repository(call, copy)
    questions = _questions(call, as_asked(call, arguments))
    if not questions:
        return proceed(arguments)
    if copy:
        _look(copy, questions).send_with(call)
    if call.has_log:
        return _from_the_graph(call, copy, questions, arguments, proceed)
    reply = proceed(arguments)
    if (sent := reply.data.pop(UNCHECKED, None)) is None or copy is None:
        return reply
    answer = copy.checked(Answer.model_validate(sent["answer"]))
    if sent.get("is_lead"):
        return led_by(answer, reply, arguments)[0]
    if (fitted := _fitted(answer, reply.data["degraded"], arguments)) is None:
        return reply
    notes = (*fitted[0].notes, *reply.notes[sent["notes"] :])
    return replace(fitted[0], data=reply.data | fitted[0].data, notes=notes)


def _questions(call: Call, arguments: Recall) -> list[Question]:
    has_room_for_both = call.has_log and arguments.format == "json" and not arguments.max_tokens
    is_only_ranking = arguments.explain and not has_room_for_both
    is_special = arguments.as_of or arguments.known_at or arguments.history or is_only_ranking
    is_narrowed = arguments.projects or arguments.kind not in (None, "commit")
    if is_special or is_narrowed or not call.workspace.settings.exact_answers:
        return []
    now = in_zone(arguments.now or datetime.now(UTC), asker_zone())
    found, filters = list(readings(arguments.query, now)), arguments.filters
    may_lead = not (filters.is_filtered or arguments.kind) and lead_rows(arguments)
    if may_lead and (not call.has_log or may_know_a_repository(call)):
        found += loose_readings(arguments.query, now)
    found = [each for each in found if each.names or not arguments.about]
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
    """Git tells of one reading: the first of which it knows something.

    Of the exact readings only one is tried: the first whose names are files, or else the shortest.
    """
    names = {name for each in questions if not each.is_described for name in each.names}
    found = copy.about_names(names)
    files = found.files
    exact = sorted(
        (each for each in questions if not each.is_loose),
        key=lambda q: (not all(map(files.get, q.names)), len(" ".join(q.names).split())),
    )
    for question in [*exact[:1], *[each for each in questions if each.is_loose][:_MOST_LOOKS]]:
        if (told := copy.about_question(question)).has_results:
            return told.model_copy(update={"files": files, "topic": question.key})
    return found


def _from_the_graph(
    call: Call,
    copy: WorkingCopy | None,
    questions: list[Question],
    arguments: Recall,
    proceed: Proceed,
) -> Reply:
    def first_answer(graph: Graph) -> tuple[Answer, bool] | None:
        findings = graph.findings
        for question in questions:
            graph.findings, graph.skipped_old_commits = findings.about(question), False
            most = lead_rows(arguments) if question.is_loose else arguments.limit
            # One more than is shown, to tell that there are more.
            answer = answer_to(graph, question, min(question.most or most + 1, most + 1))
            if answer and graph.is_filtered:
                answer = _said_to_be_filtered(answer)
            if answer:
                return checked(graph, copy, answer), question.is_loose
        return None

    found, lacks = ask_the_graph(call, first_answer, arguments.now, arguments.filters)
    if found is None:
        return proceed(arguments)
    answer, is_lead = found
    if is_lead:
        searched = proceed(leaving_room(answer, arguments))
        reply, shown = led_by(answer, searched, arguments)
    elif fitted := _fitted(answer, lacks, arguments):
        reply, shown = fitted
        if arguments.explain:  # the hits to explain are those of the search
            reply = proceed(arguments).plus({"answer": reply.data["answer"]})
        searched = reply
    else:
        return proceed(arguments)
    leave_receipt_of(call, "recall", shown, arguments.query)
    if ENCLOSED in call.enclosed and not call.is_beside_the_agent:
        sent = {"answer": answer.model_dump(mode="json"), "notes": len(reply.notes)}
        return searched.plus({UNCHECKED: sent | {"is_lead": is_lead}})
    return reply


def _said_to_be_filtered(answer: Answer) -> Answer | None:
    """None if the filters have left no row: the search then says that nothing matches."""
    summary = f"Within the filters: {answer.summary}"
    return answer.model_copy(update={"summary": summary}) if answer.rows else None


def _fitted(answer: Answer, lacks: list[str], arguments: Recall) -> tuple[Reply, list[Row]] | None:
    as_json = arguments.format == "json"
    budget = arguments.max_tokens or (None if as_json else TEXT_TOKENS)
    return recall_reply(answer, lacks, as_json, arguments.limit, budget)
