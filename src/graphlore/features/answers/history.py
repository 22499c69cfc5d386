"""Answers from the commits: what changed, when, with what, and by whom."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain

from graphlore.features.answers import rows
from graphlore.features.answers.answer import Answer, Row
from graphlore.features.answers.graph import MOST_COMMITS, Graph, renames_of
from graphlore.features.answers.questions import Question
from graphlore.features.answers.working_copy import GitCommit
from graphlore.features.history.messages import is_bot
from graphlore.index.memory import Memory
from graphlore.text.plurals import counted
from graphlore.text.terms import terms
from graphlore.text.times.spans import EARLIEST, LATEST, Span

_NOT_EVENTS = ("commit", "turn", "link", "document")
_REMOVAL = re.compile(r"\b(?:drop|remov|delet|replac)|\brid of", re.IGNORECASE)
_NAMED = 3  # files and authors, in a period's summary
_MOST_COMPANIONS = 500  # whose present names are looked up


def latest(graph: Graph, path: str, most: int, span: Span | None = None) -> Answer | None:
    known = graph.commits_to(path)
    commits = [c for c in known if not span or span.start <= c.at < span.end]
    is_whole = len(known) < MOST_COMMITS and not graph.skipped_old_commits
    if span and known and not commits and is_whole:
        summary = f"No known commit changed {path} {_in_words(graph, span)}. Its latest:"
        return _about(path, "latest", summary, [rows.commit_row(graph, known[0])], 1)
    if not commits:
        return None
    from_git = graph.findings.commits
    listed = {commit.hash for commit in from_git}
    others = (rows.commit_row(graph, c) for c in commits if rows.hash_of(c) not in listed)
    found = rows.first(chain((_if_shown(graph, commit) for commit in from_git), others), most)
    total = len(listed.union(rows.hash_of(commit) or commit.id for commit in commits))
    when = f" {_in_words(graph, span)}" if span else ""
    summary = f"{_how_many(graph, total, len(known))} changed {path}{when}. The latest first:"
    return _about(path, "latest", summary, found, most)


def of_symbol(graph: Graph, question: Question, most: int) -> Answer | None:
    """When a symbol was added, last changed or removed, which only git can tell."""
    found, name = graph.findings, question.names[0]
    if not found.commits or (question.topic == "added" and found.is_shallow):
        return None
    place = found.places[0] if len(found.places) == 1 else name
    is_a_flag = name.startswith("--")
    summary = {
        "added": f"The first commits that have {name}, or that word in quotes:"
        if is_a_flag
        else f"The first commit that has the name of {place}:",
        "removed": f"The commit that removed the definition of {name}:",
        "latest": f"The latest commits that changed {place}:",
    }[question.topic]
    commits = [rows.git_row(graph, commit) for commit in found.commits[:most]]
    return Answer(topic=question.topic, summary=summary, rows=commits)


def added(graph: Graph, path: str) -> Answer | None:
    commits = graph.commits_to(path)
    if not 0 < len(commits) < MOST_COMMITS or graph.skipped_old_commits:
        return None
    oldest = commits[-1].commit
    is_certain = oldest and oldest.added and not graph.findings.is_shallow
    summary = (
        f"The commit that added {path}" if is_certain else f"The earliest known commit of {path}"
    )
    again = [
        c
        for c in commits[:-1]
        if c.commit and path in (*c.commit.added, *c.commit.renames.values())
    ]
    if again:
        is_renamed = path in renames_of(again[0]).values()
        summary += ", and the one that " + ("gave it this name" if is_renamed else "added it again")
    summary += ":"
    found = (rows.commit_row(graph, commit) for commit in [commits[-1], *again[:1]])
    return _about(path, "added", summary, found, 2)


def removed(graph: Graph, path: str) -> Answer | None:
    if not (commits := graph.commits_to(path)):
        return None
    summary, shown = f"No known commit removed {path}. Its latest:", commits[0]
    for each in commits:
        if each.commit and path in (*each.commit.removed, *each.commit.renames):
            new_name, shown = each.commit.renames.get(path), each
            summary = f"{path} was {f'renamed to {new_name}' if new_name else 'removed'}"
            is_back = any(c.commit and path in c.commit.added for c in commits if c.at > each.at)
            summary += ", and later added again. It went in:" if is_back else " by:"
            break
    return _about(path, "removed", summary, [rows.commit_row(graph, shown)], 1)


def companions(graph: Graph, path: str, most: int) -> Answer | None:
    if not (commits := graph.commits_to(path)):
        return None
    often = Counter(file for commit in commits for file in commit.body.get("about", ()))
    present = graph.present_names([file for file, _ in often.most_common(_MOST_COMPANIONS)])
    together: dict[str, list[Memory]] = defaultdict(list)
    for commit in commits:
        files = {present.get(file, file) for file in commit.body.get("about", ())}
        for file in files - {path, present.get(path)}:
            together[file].append(commit)
    found = (
        rows.count_row(
            graph, each[0], f"{len(each)} with {file}", {"file": file, "commits": len(each)}
        )
        for file, each in _largest_first(together)
    )
    summary = f"{_how_many(graph, len(commits))} changed {path}"
    summary += ". Of those:" if together else ", and no other file with it."
    return _about(path, "companions", summary, found, most)


def changed_together(graph: Graph, path: str, other: str, most: int) -> Answer | None:
    others = {commit.id for commit in graph.commits_to(other)}
    both = [commit for commit in graph.commits_to(path) if commit.id in others]
    summary = f"{_how_many(graph, len(both))} changed both {path} and {other}. The latest first:"
    found = rows.first((rows.commit_row(graph, commit) for commit in both), most)
    return Answer(topic="connection", summary=summary, rows=found) if found else None


def authors(graph: Graph, path: str | None, most: int) -> Answer | None:
    """With no path, those of the whole project."""
    commits = graph.commits_to(path) if path else graph.latest_commits()
    by_author: dict[str, list[Memory]] = defaultdict(list)
    latest_names: dict[str, str] = {}
    for commit in commits:
        if (author := rows.author_of(commit)) and not is_bot(author):
            by_author[latest_names.setdefault(graph.identity(author), author)].append(commit)
    found = (
        rows.count_row(
            graph, each[0], f"{len(each)} by {author}", {"author": author, "commits": len(each)}
        )
        for author, each in _largest_first(by_author)
    )
    counts = _how_many(graph, len(commits))
    summary = f"{counts} changed {path or 'the project'}. Its authors, dated by their latest:"
    return _about(path, "authors", summary, found, most) if by_author else None


def busiest(graph: Graph, most: int) -> Answer | None:
    """The source files that were changed most often, of those that still exist."""
    commits = graph.latest_commits()
    often = Counter(file for commit in commits for file in commit.body.get("about", ()))
    present = graph.present_names([file for file, _ in often.most_common(_MOST_COMPANIONS)])
    by_file: dict[str, list[Memory]] = defaultdict(list)
    for commit in commits:
        for file in {present.get(file, file) for file in commit.body.get("about", ())}:
            by_file[file].append(commit)
    found = (
        rows.count_row(
            graph, each[0], f"{len(each)} changed {file}", {"file": file, "commits": len(each)}
        )
        for file, each in _largest_first(by_file)
        if graph.indexed(file)
    )
    summary = f"The busiest source files, in the latest {counted(len(commits), 'commit')}:"
    return _about(None, "busiest", summary, found, most) if commits else None


def work_of(graph: Graph, words: str, most: int) -> Answer | None:
    """The commits of the busiest author whose name has these words."""
    wanted = set(terms(words))
    for author, _ in Counter(map(rows.author_of, graph.latest_commits())).most_common():
        if author and wanted <= set(terms(author)):
            graph.skipped_old_commits = False  # theirs are looked up by name
            return commits_naming(graph, author, most)
    return None


def with_subject(graph: Graph, words: str, only_removals: bool, most: int) -> Answer | None:
    """The commits whose subjects have all the words. The latest come first, as they still hold."""
    wanted = [_spaced_terms(word) for word in words.split()]

    def has_them(commit: Memory) -> bool:
        subject = commit.text.partition("\n")[0]
        is_of_the_sort = not only_removals or bool(_REMOVAL.search(subject))
        return is_of_the_sort and all(each in _spaced_terms(subject) for each in wanted)

    commits = list(filter(has_them, graph.latest_commits()))
    said = f'"{words}"' + " and a removal" * only_removals
    summary = f"{_how_many(graph, len(commits))} with {said} in the subject. The latest first:"
    if (files := graph.findings.files_with_the_words) is not None:
        where = ", ".join(files[:_NAMED]) + " and more" * (len(files) > _NAMED)
        summary = f'Today "{words}" is in the text of {where or "no file"}. {summary}'
    found = rows.first((rows.commit_row(graph, commit) for commit in commits), most)
    return Answer(topic="fate", summary=summary, rows=found) if found else None


def _spaced_terms(text: str) -> str:
    """So that the two terms of "3.9" are only found side by side."""
    return f" {' '.join(terms(text))} "


def of_release(graph: Graph, is_the_latest: bool, most: int) -> Answer | None:
    if (release := graph.findings.release) is None:
        return None
    tag = f"The latest version's tag, {release.tag}," if is_the_latest else f"The tag {release.tag}"
    when = f"between {release.previous} and it" if release.previous else "since"
    summary = f"{tag} is of {rows.day(release.at)}. {_how_many(graph, release.commits)} {when}"
    summary += ", the latest first:" if release.commits else "."
    found = (_if_shown(graph, commit) for commit in graph.findings.commits)
    return _about(None, "release", summary, found, most)


def commits_naming(graph: Graph, name: str, most: int) -> Answer | None:
    """A person's own commits, with the files that they change most. Else those that name it."""
    commits, me = graph.mentioning(name, MOST_COMMITS, "commit"), graph.identity(name)
    own = [c for c in commits if (author := rows.author_of(c)) and graph.identity(author) == me]
    if own:
        summary = f"{_how_many(graph, len(own), len(commits))} by {name}."
        summary += _commonest(" Most changed", (f for c in own for f in c.body.get("about", ())))
    else:
        summary = f"Named in {_how_many(graph, len(commits)).lower()}."
    found = rows.first((rows.commit_row(graph, commit) for commit in own or commits), most)
    return Answer(topic="latest", summary=f"{summary} The latest:", rows=found) if found else None


def period(graph: Graph, span: Span | None, most: int) -> Answer | None:
    """What was committed in a span of time, and what was noted then. With no span, the latest."""
    kinds = graph.kinds()
    if "commit" not in kinds or (span and span.start > graph.now):
        return None
    ids = graph.during(span or Span(EARLIEST, LATEST), "commit")
    if span is None:
        found = rows.first((rows.commit_row(graph, c) for c in graph.memories(ids[:most])), most)
        return Answer(topic="period", summary="The latest known commits:", rows=found)
    others = [
        id for kind in kinds if kind not in _NOT_EVENTS for id in graph.during(span, kind)[:most]
    ]
    notes = [note for note in graph.memories(others) if _is_an_event(note)]
    if not ids:
        if others or graph.during(span, "turn"):
            return None
        before = graph.memories(graph.during(Span(EARLIEST, span.start), "commit")[:1])
        summary = f"No commit or note is known {_in_words(graph, span)}."
        summary += " The latest commit before that:" if before else ""
        found = rows.first((rows.commit_row(graph, commit) for commit in before), 1)
        return Answer(topic="period", summary=summary, rows=found)
    commits = graph.memories(ids[:MOST_COMMITS])
    summary = f"{counted(len(ids), 'commit')} {_in_words(graph, span)}."
    if _NAMED < len(ids) <= MOST_COMMITS:
        summary += _commonest(
            " Most changed", (f for c in commits for f in c.body.get("about", ()))
        )
        summary += _commonest(" By", map(rows.author_of, commits))
    notes.sort(key=lambda note: note.at, reverse=True)
    notes = notes[: max(most // 2, most - len(commits))]
    events = sorted([*notes, *commits[: most - len(notes)]], key=lambda m: m.at, reverse=True)
    found = rows.first((rows.memory_row(graph, memory) for memory in events), most)
    return Answer(topic="period", summary=f"{summary} The latest first:", rows=found)


def _is_an_event(note: Memory) -> bool:
    """A passage of a document is dated by its file's commit, which is listed already."""
    return note.is_note and (not note.cited_place or note.kind == "decision")


def _if_shown(graph: Graph, commit: GitCommit) -> Row | None:
    """None for a commit that someone has taken out of the memory."""
    row = rows.git_row(graph, commit)
    return row if "text" in row.data else None


def _about(
    path: str | None, topic: str, summary: str, found: Iterable[Row | None], most: int
) -> Answer:
    return Answer(topic=topic, summary=summary, rows=rows.first(found, most), file=path)


def _largest_first(groups: dict[str, list[Memory]]) -> list[tuple[str, list[Memory]]]:
    """Of two that are as large, the one with the later commit comes first."""
    return sorted(groups.items(), key=lambda g: (-len(g[1]), -g[1][0].at.timestamp(), g[0]))


def _how_many(graph: Graph, count: int, read: int | None = None) -> str:
    is_partial = graph.findings.is_shallow or graph.skipped_old_commits
    is_partial = is_partial or (read or count) >= MOST_COMMITS
    return f"{'At least ' if is_partial else ''}{counted(count, 'commit')}"


def _commonest(title: str, names: Iterable[str]) -> str:
    counts = Counter(filter(None, names)).most_common(_NAMED)
    return f"{title}: {', '.join(f'{name} ({n})' for name, n in counts)}." if counts else ""


def _in_words(graph: Graph, span: Span) -> str:
    last = rows.day(min(span.end - timedelta(microseconds=1), max(graph.now, span.start)))
    if span.start == EARLIEST:
        return f"up to {last}"
    first = rows.day(span.start)
    return f"on {first}" if first == last else f"from {first} to {last}"
