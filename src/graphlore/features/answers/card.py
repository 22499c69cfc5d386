"""`show NAME`: a card of what is known about a file, a symbol or any other entity."""

from contextlib import suppress
from dataclasses import replace

from graphlore.errors import NotFound
from graphlore.features.answers import history, rows, structure
from graphlore.features.answers.answer import UNCHECKED, Answer
from graphlore.features.answers.graph import Definition, Graph, key_of
from graphlore.features.answers.reads import ask_the_graph, checked, leave_receipt_of
from graphlore.features.answers.working_copy import ENCLOSED, WorkingCopy
from graphlore.features.memory.show import Show
from graphlore.features.staleness.former_names import as_asked
from graphlore.index import ledger
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted
from graphlore.util.database import retry_after_damage

_FEW, _SEVERAL, _MANY = 3, 8, 20
_FIRST_KINDS = ("rule", "gotcha", "decision")


def show_card(call: Call, proceed: Proceed, arguments: Show) -> Reply:
    asked = as_asked(call, arguments).id
    if not call.workspace.settings.exact_answers or is_a_memory(call, asked):
        return proceed(arguments)
    if copy := WorkingCopy.of(call):
        copy.about_names([asked]).send_with(call)
    if not call.has_log:
        reply = proceed(arguments)
        if (sent := reply.data.pop(UNCHECKED, None)) and copy:
            return _with_card(reply, [copy.checked(Answer.model_validate(each)) for each in sent])
        return reply

    def read(graph: Graph) -> tuple[str, str, list[Answer]]:
        name, kind, parts = _card(graph, asked)
        return name, kind, [checked(graph, copy, part) for part in parts]

    found, lacks = ask_the_graph(call, read)
    if not (found and found[2]):
        return proceed(arguments)
    name, kind, parts = found
    data = {"id": key_of(name), "name": name, "kind": kind, "neighbours": [], "degraded": lacks}
    reply = Reply(data, notes=tuple(f"degraded: {as_data(lack)}" for lack in lacks))
    with suppress(NotFound):  # no memory mentions it
        reply = proceed(arguments)
    leave_receipt_of(call, "show", (row for part in parts for row in part.rows))
    if ENCLOSED in call.enclosed and not call.is_beside_the_agent:
        reply = reply.plus({UNCHECKED: [part.model_dump(mode="json") for part in parts]})
    return _with_card(reply.plus({"name": name, "kind": kind}), parts)


def is_a_memory(call: Call, id: str) -> bool:
    """False for a team server's client, which cannot tell."""
    if not call.has_log:
        return False

    def look() -> bool:
        call.project.journal.refresh()
        with call.project.journal.reading() as db:
            return ledger.standing_for(db, id, call.agent) is not None

    return retry_after_damage(look)


def _with_card(reply: Reply, parts: list[Answer]) -> Reply:
    is_gone = any(part.is_gone for part in parts)
    parts = [part.model_copy(update={"is_gone": False, "file": None}) for part in parts]
    title = f"{reply.data['name']} ({reply.data['kind']}{', no longer exists' * is_gone})"
    lines = (as_data(title), *(line for part in parts for line in part.lines()))
    card = {part.topic: part.as_json()["rows"] for part in parts}
    return replace(reply, data=reply.data | {"card": card, "gone": is_gone}, quoted=lines)


def _card(graph: Graph, name: str) -> tuple[str, str, list[Answer]]:
    """The entity's name and kind, and the card's parts. There are none if nothing holds now."""
    return _card_of_code(graph, name) or _card_of_a_name(graph, name)


def _card_of_a_name(graph: Graph, name: str) -> tuple[str, str, list[Answer]]:
    name, kind = graph.entity(name)
    parts = [
        structure.relations(graph, name, _MANY),
        _notes(graph, name, _MANY),
        structure.importers(graph, name, None, _FEW),
        history.commits_naming(graph, name, _FEW),
    ]
    return name, kind, list(filter(None, parts))


def _card_of_code(graph: Graph, name: str) -> tuple[str, str, list[Answer]] | None:
    cited = graph.file_indexed_by(name)
    paths = [cited] if cited else graph.files_called(name)
    if len(paths) == 1:
        name, path, kind = paths[0], paths[0], "file"
        parts = [_outline(graph, path)]
    elif defined := structure.definition(graph, name, _SEVERAL):
        files = {row.data["file"] for row in defined.rows}
        path, kind, parts = files.pop() if len(files) == 1 else "", "symbol", [defined]
    else:
        return None
    of_file = []
    if path:
        of_file = [
            structure.importers(graph, path, path, _FEW) if graph.indexed(path) else None,
            history.latest(graph, path, _FEW),
            _titled("Of those:", history.companions(graph, path, _FEW)),
            _titled("Its authors:", history.authors(graph, path, _FEW)),
        ]
    of_file = [part for part in of_file if part and part.rows]
    if not any([*parts, *of_file]):
        return None
    parts += [structure.relations(graph, name, _SEVERAL), _notes(graph, name, _SEVERAL), *of_file]
    return name, kind, list(filter(None, parts))


def _titled(summary: str, part: Answer | None) -> Answer | None:
    return part and part.model_copy(update={"summary": summary})


def _outline(graph: Graph, path: str) -> Answer | None:
    if (file := graph.contents(path)) is None:
        return None
    outer = [Definition(*symbol, path) for symbol in file.symbols if "." not in symbol[0]]
    largest = sorted(outer, key=lambda each: each.line - each.end_line)[:_FEW]
    summary = f"{counted(file.lines, 'line')} of {file.language}"
    summary += f", with {counted(len(outer), 'definition')}. The longest:" if outer else "."
    listed = rows.first((rows.definition_row(graph, each) for each in largest), _FEW)
    return Answer(topic="definition", summary=summary, rows=listed, file=path)


def _notes(graph: Graph, name: str, most: int) -> Answer | None:
    first = [note for kind in _FIRST_KINDS for note in graph.mentioning(name, _SEVERAL, kind)]
    others = [
        *graph.linked_to(name),
        *graph.written_notes(name),
        *graph.mentioning(name, _FEW, "turn"),
    ]
    notes = {note.id: note for note in [*first, *others, *graph.mentioning(name, _FEW)]}
    found = (rows.memory_row(graph, note) for note in notes.values() if note.kind != "link")
    listed = rows.first(found, most)
    return Answer(topic="notes", summary="Remembered:", rows=listed) if listed else None
