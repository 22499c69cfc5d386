"""Keeps narration from competing with its episode, and lists it when the episode is shown."""

import json
from dataclasses import replace
from sqlite3 import Connection
from typing import Any

from graphlore.features.sessions.episodes.card import KIND
from graphlore.features.sessions.episodes.prose import shortened
from graphlore.features.sessions.episodes.sources import Session, start_of
from graphlore.index.memory import Memory
from graphlore.log.event import Event
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.text.fence import as_data

_SHOWN_TURNS, _TURN_CHARS = 40, 120
_TURN_EDGES = ("-DERIVED_FROM->", "<-NEXT-", "-NEXT->")  # which the list of turns replaces


class Narration:
    """The narration that is indexed, since an earlier release imported it."""

    schema = """
    CREATE TABLE narration (turn TEXT, episode TEXT, PRIMARY KEY (turn, episode)) WITHOUT ROWID;
    CREATE INDEX narration_by_episode ON narration (episode)
    """

    def apply(self, db: Connection, event: Event) -> None:
        if (memory := Memory.of(event)) and memory.kind == KIND:
            rows = [(turn, event.id) for turn in ids_in(memory, "narration")]
            db.executemany("INSERT OR IGNORE INTO narration VALUES (?, ?)", rows)

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("DELETE FROM narration WHERE episode = ?", (event.id,))


def ids_in(episode: Memory, field: str) -> list[str]:
    """Anyone may write a memory of this kind, with any `meta`."""
    given = episode.body.get("meta", {}).get(field)
    return [id for id in given if isinstance(id, str)] if isinstance(given, list) else []


def without_narration(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    turns = [each.passage.memory for each in found.ranked if each.passage.speaker == "assistant"]
    if not turns or not project.settings.episodes:
        return found.ranked
    query = "SELECT turn FROM narration WHERE turn IN (SELECT value FROM json_each(?))"
    with project.journal.reading() as db:
        narration = {id for (id,) in db.execute(query, (json.dumps(turns),))}
    return [each for each in found.ranked if each.passage.memory not in narration]


def list_turns(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Add to `show` all that was said during an episode's task, in order."""
    project = call.project
    episode = project.memory(reply.data["id"]) if reply.data.get("kind") == KIND else None
    if not (episode and (start := start_of(episode))):
        return reply
    with project.journal.reading() as db:
        turns = Session(project, db, call.agent, episode.body["session"]).turns(start, episode.at)
    listed = [{"id": t.id, "speaker": t.body["speaker"], "text": _opening(t)} for t in turns]
    lines = [as_data("[{id} {speaker}] {text}".format_map(each)) for each in listed[:_SHOWN_TURNS]]
    if later := listed[_SHOWN_TURNS:]:
        lines.append(f"And {len(later)} more, from {later[0]['id']} on.")
    others = tuple(line for line in reply.quoted if not line.startswith(_TURN_EDGES))
    return replace(reply, quoted=others).quoting({"turns": listed}, "Turns:", *lines)


def _opening(turn: Memory) -> str:
    return shortened(" ".join(turn.text[: 2 * _TURN_CHARS].split()), _TURN_CHARS)
