"""The arguments that name a span of time."""

from typing import Self

from pydantic import Field, model_validator

from graphlore.runtime.verb import Arguments
from graphlore.util.validation import Moment


class Span(Arguments):
    since: Moment | None = Field(None, description="A time, or how long ago, such as 7d")
    until: Moment | None = None

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since: is later than until")
        return self
