"""Answers on who uses some code: the files that name a symbol, and the tests of a file."""

from collections import Counter

from graphlore.features.answers import rows
from graphlore.features.answers.answer import Answer
from graphlore.features.answers.descriptions import file_terms, is_a_test, name_terms
from graphlore.features.answers.graph import Graph
from graphlore.text.plurals import counted

_MOST_COMPANIONS = 200


def lines_naming(graph: Graph, symbol: str, most: int) -> Answer | None:
    """Only the name is looked for, so a line may mean another thing that is so called."""
    counts = graph.findings.lines_naming
    defining = " and ".join(dict.fromkeys(place.path for place in graph.findings.places[:3]))
    lines, files = counted(sum(counts.values()), "line"), counted(len(counts), "source file")
    summary = f"{symbol} is defined in {defining}. With that, its name is on {lines} of {files}:"
    return _by_lines(graph, "dependents", summary, counts, most)


def tests_naming(graph: Graph, symbol: str, most: int) -> Answer | None:
    counts = {path: n for path, n in graph.findings.lines_naming.items() if is_a_test(path)}
    return _by_lines(graph, "tests", f"The test files that name {symbol}:", counts, most)


def tests(graph: Graph, path: str, most: int) -> Answer | None:
    """The test files that are named like a file, import it, or were changed with it."""
    importing = {link.source for link in graph.links([path]) if link[1:3] == ("imports", path)}
    commits = graph.commits_to(path)
    changed = Counter(f for commit in commits for f in commit.body.get("about", ()) if is_a_test(f))
    present = graph.present_names([file for file, _ in changed.most_common(_MOST_COMPANIONS)])
    together = Counter(
        file
        for commit in commits
        for file in {present[each] for each in commit.body.get("about", ()) if each in present}
    )
    own = file_terms(path)

    def evidence(test: str) -> tuple[bool, bool, int]:
        return bool(own) and own <= file_terms(test), test in importing, together[test]

    def said(test: str) -> str:
        _, imports, count = evidence(test)
        reasons = ["imports it"] * imports + [f"{counted(count, 'commit')} with it"] * bool(count)
        return f"{test}: {', '.join(reasons)}"

    candidates = sorted(filter(is_a_test, importing.union(together) - {path}))
    found = [(test, said(test)) for test in sorted(candidates, key=evidence, reverse=True)]
    if inside := _own_tests(graph, path):
        found.insert(0, (path, f"{path}: {counted(inside, 'test')} in the file itself"))
    listed = rows.first((rows.code_row(graph, *each, {"file": each[0]}) for each in found), most)
    summary = f"The likeliest tests of {path}:"
    return Answer(topic="tests", summary=summary, rows=listed, file=path) if listed else None


def _own_tests(graph: Graph, path: str) -> int:
    file = graph.contents(path)
    names = [name for name, kind, *_ in (file.symbols if file else ()) if kind == "function"]
    return sum("test" in name_terms(name) and name.startswith("test") for name in names)


def _by_lines(
    graph: Graph, topic: str, summary: str, counts: dict[str, int], most: int
) -> Answer | None:
    ordered = sorted(counts.items(), key=lambda each: (is_a_test(each[0]), -each[1], each[0]))
    found = (
        rows.code_row(graph, path, f"{path}: {counted(n, 'line')}", {"file": path, "lines": n})
        for path, n in ordered
    )
    listed = rows.first(found, most)
    return Answer(topic=topic, summary=summary, rows=listed) if listed else None
