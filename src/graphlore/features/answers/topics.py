"""Choose the answer for each topic, once the question's names are told apart."""

from graphlore.features.answers import history, rows, structure, usage
from graphlore.features.answers.answer import Answer
from graphlore.features.answers.descriptions import is_a_test
from graphlore.features.answers.graph import Graph
from graphlore.features.answers.questions import Question
from graphlore.features.answers.why import explanation

_MOST_NOTES = 3
_FAR_LARGER = 5  # times as many lines as any other file of its name


def answer_to(graph: Graph, question: Question, most: int) -> Answer | None:
    topic = question.topic
    match topic:
        case "period":
            return history.period(graph, question.span, most)
        case "busiest":
            return history.busiest(graph, most)
        case "release" | "since":
            return history.of_release(graph, not question.names, most)
        case "toolchain" | "package":
            summary = ", and ".join(graph.findings.requirements)
            return Answer(topic=topic, summary=summary, rows=[]) if summary else None
        case "configuration":
            return structure.configuration(graph)
        case "fate" | "dropped":
            return history.with_subject(graph, question.names[0], topic == "dropped", most)
        case "authors" if not question.names:
            return history.authors(graph, None, most)
        case "person" if graph.has_the_word(question.names[0]):
            return None  # the search will find it; but it does not know the authors' first names
        case "work" | "person":
            return history.work_of(graph, question.names[0], most)
        case "definition" | "purpose" if question.is_described:
            return structure.described(graph, most)
        case "definition":
            return _definition(graph, question, most)
        case "reason":
            return _reason(graph)
    if not question.is_described:
        files = [graph.files_called(name, question.means_a_file) for name in question.names]
    elif graph.findings.places:
        files = [[graph.findings.places[0].path]]
    else:
        return None
    for name, paths in zip(question.names, files, strict=True):
        if len(paths) > 1:
            return _of_one_namesake(graph, question, name, paths, most)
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
            if answer is None and question.is_loose:
                answer = usage.lines_naming(graph, name, most)
            if answer is None and question.is_loose and path:
                answer = structure.importers(graph, name, path, most)
            return _with_notes(graph, name, answer, most)
        case "purpose" if path:
            return structure.contents(graph, path, most)
        case "purpose":
            return _definition(graph, question, most)
        case "tests" if question.is_described and is_a_test(name):
            return structure.described(graph, most)
        case "tests":
            return usage.tests(graph, path, most) if path else usage.tests_naming(graph, name, most)
        case "importers":
            return structure.importers(graph, name, path, most)
    if path is None and topic in ("authors", "companions"):
        return _of_its_file(graph, question, most)
    if path is None:
        return history.of_symbol(graph, question, most)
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


def _definition(graph: Graph, question: Question, most: int) -> Answer | None:
    """In a loose question, "Redis" is not taken for a variable called `redis`."""
    name = question.names[0]
    is_a_word = question.is_loose and name.isalpha()
    if is_a_word and not any(each.name.endswith(name) for each in graph.definitions(name)):
        return None
    return structure.definition(graph, name, most)


def _of_one_namesake(
    graph: Graph, question: Question, name: str, paths: list[str], most: int
) -> Answer | None:
    """Of several files with one name, take one that dwarfs the others, as it does a stub."""
    lines = {path: file.lines if (file := graph.contents(path)) else 0 for path in paths}
    largest, next, *_ = sorted(paths, key=lambda path: -lines[path])
    choices = f"{name} could be {', '.join(paths[:8])}."
    if lines[largest] < _FAR_LARGER * lines[next] or not all(lines.values()):
        return Answer(topic="ambiguous", summary=f"{choices} Ask again with the path.", rows=[])
    names = tuple(largest if each == name else each for each in question.names)
    answer = answer_to(graph, question._replace(names=names), most)
    return answer and answer.model_copy(update={"summary": f"{choices} {answer.summary}"})


def _of_its_file(graph: Graph, question: Question, most: int) -> Answer | None:
    """Answer for the file that defines a symbol, unless its name could be a plain word."""
    name = question.names[0]
    paths = {each.path for each in graph.definitions(name) if each.name.endswith(name)}
    if len(paths) != 1 or (name.isalpha() and name.islower()):
        return None
    answer = answer_to(graph, question._replace(names=(path := paths.pop(),)), most)
    summary = f"{name} is defined in {path}. {answer and answer.summary}"
    return answer and answer.model_copy(update={"summary": summary})


def _reason(graph: Graph) -> Answer | None:
    if not graph.findings.places:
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
