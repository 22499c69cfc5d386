"""The data that passes between the process that calls the model and the one that has the log."""

import json
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from graphlore.log.keys import Keys
from graphlore.util.validation import EntityName, EntityNames, Name, Names, Query

Task = Literal["facts", "verdict", "session", "file"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Excerpt(_Part):
    """A memory, as the model is shown it."""

    text: str
    speaker: str
    at: AwareDatetime


class Subject(_Part):
    """One question for the model."""

    task: Task
    sources: Names = ()  # of a verdict, the earlier note and then the later
    path: EntityName | None = None
    content: Name | None = None  # the file's digest
    said: list[Excerpt] = Field([], exclude=True)

    def digest(self, keys: Keys, model: str) -> str:
        parts = [model, self.task, self.sources, self.path, self.content]
        return keys.digest("examined", json.dumps(parts))


class Claim(_Part):
    text: Query
    about: EntityNames = ()
    at: AwareDatetime | None = None
