"""One project's recorded sessions, with their prompts, commits and model-made labels."""

import re
import tarfile
from datetime import datetime

from bench.common import CACHE, read_json_lines

_TRAILER = re.compile(r"(?m)^[A-Z][\w-]+: \S.*$")


class Recording:
    def __init__(self, folder):
        self.name = folder.name
        self.prompts = sorted(read_json_lines(folder / "prompts.jsonl"), key=time_of)
        self.sessions = read_json_lines(folder / "sessions.jsonl")
        self.labels = {label["uuid"]: label for label in read_json_lines(folder / "labels.jsonl")}
        links = read_json_lines(folder / "links.jsonl")
        self.links = [link for link in links if not link["earlier_still_open"]]
        self.commits = read_json_lines(folder / "commits.jsonl")
        self._archive = folder / "sessions.tar.xz"

    def transcript(self, session):
        folder = CACHE / "sessions" / self.name
        path = folder / "sessions" / f"{session}.jsonl"
        if not path.exists():
            with tarfile.open(self._archive) as archive:
                archive.extractall(folder, filter="data")
        return path

    def commit_questions(self):
        """Each commit that a session made: its message, those sessions, and its files.

        A transcript that was cut off before the agent's first tool call cannot answer anything.
        """
        sessions = (session["session"] for session in self.sessions)
        recorded = {
            each for each in sessions if b'"tool_use"' in self.transcript(each).read_bytes()
        }
        for commit in self.commits:
            if made_in := recorded.intersection(commit["sessions"]):
                subject, _, body = commit["message"].partition("\n")
                yield f"{subject}\n{_TRAILER.sub('', body)}".strip(), made_in, commit["files"]


def time_of(record, field="timestamp"):
    return datetime.fromisoformat(record[field])
