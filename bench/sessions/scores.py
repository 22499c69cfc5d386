"""The measures of the sessions benchmark. Each is a count of successes and of tries."""

import re
from collections import defaultdict
from uuid import uuid4

from bench.sessions.replay import ids_in
from graphlore.index.memory import Memory

LASTING_KINDS = ("rule", "decision", "gotcha", "preference")
_RUN = 4  # words in a row, by which a memory is known to hold a prompt's own words


def memories_of(memory):
    journal = memory.workspace.project().journal
    journal.refresh()
    events, _ = journal.events_after(0, 10**7, 10**10)
    return {each.id: each for each in map(Memory.of, events) if each}


def earlier_session_told(recording, injections, memories):
    """Of the prompts that an earlier session would have helped, those that had heard of it."""
    heard, by_then = defaultdict(set), {}
    for injection in injections:
        heard[injection.session] |= _sessions_in(injection.text, memories)
        if injection.prompt:
            by_then[injection.prompt["uuid"]] = set(heard[injection.session])
    return _count(link["earlier_session"] in by_then[link["uuid"]] for link in recording.links)


def rules(recording, memories):
    """The share of clear rules that were kept, and the share of what was kept that is a rule."""
    lasting = defaultdict(list)
    for memory in memories.values():
        if memory.kind in LASTING_KINDS:
            lasting[memory.body.get("session")].append(memory.text)
    kept = {
        prompt["uuid"]
        for prompt in recording.prompts
        if any(_holds_words_of(prompt["text"], text) for text in lasting[prompt["session"]])
    }
    labelled = {uuid: label for uuid, label in recording.labels.items() if label["label"] == "rule"}
    recall = _count(uuid in kept for uuid, label in labelled.items() if not label["borderline"])
    return recall, _count(uuid in labelled for uuid in kept)


def characters(injections):
    told = [len(injection.text) for injection in injections if injection.prompt]
    return sum(told), len(told)


def commits_as_questions(recording, memory, send, memories):
    """Ask each commit's message. The session that made it, and its files, are the answer."""
    results = defaultdict(list)
    for message, sessions, files in recording.commit_questions():
        hits = memory.recall(message, limit=30)["hits"]
        first_three = list(dict.fromkeys(hit["session"] for hit in hits))[:3]
        results["Its session among the first three"].append(bool(sessions & set(first_three)))

        reply = memory.recall(message, format="text")
        results["One of its files named in the reply"].append(any(f in reply for f in files))
        results["`likely`"].append(is_likely := "confidence: likely" in reply)
        if is_likely:
            is_shown = bool(sessions & _sessions_in(reply, memories))
            results["Its session in the reply, when `likely`"].append(is_shown)

        told = send("UserPromptSubmit", str(uuid4()), prompt=message)
        heard = _sessions_in(told, memories)
        results["One of its files named by the hook"].append(any(f in told for f in files))
        results["Its session told by the hook"].append(bool(sessions & heard))
        results["The hook's sessions that are right"] += [each in sessions for each in heard]
    return {name: _count(outcomes) for name, outcomes in results.items()}


def _sessions_in(text, memories):
    return {memories[id].body.get("session") for id in ids_in(text) if id in memories} - {None}


def _holds_words_of(prompt, text):
    said, held = (re.findall(r"\w+", each.casefold()) for each in (prompt, text))
    length = min(_RUN, len(said))
    return bool(said) and not _runs(said, length).isdisjoint(_runs(held, length))


def _runs(words, length):
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def _count(outcomes):
    outcomes = list(outcomes)
    return sum(outcomes), len(outcomes)
