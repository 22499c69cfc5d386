"""An exact answer as data, which a team server can send, and its rendering within a budget."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict

from graphlore.reply import Reply
from graphlore.text.fence import as_data, to_json
from graphlore.text.tokens import count_tokens

UNCHECKED = "unchecked"  # the field in which a server sends what its client is to check and render


class Row(BaseModel):
    """One cited fact."""

    model_config = ConfigDict(defer_build=True)

    line: str  # it starts with the id of its source, in brackets
    data: dict[str, Any]
    hit: dict[str, Any] | None = None  # its source, if that is a memory


class Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)

    topic: str
    summary: str
    rows: list[Row]
    file: str | None = None  # that it is about
    is_gone: bool = False  # whether that file no longer exists

    @property
    def heading(self) -> str:
        return f"{self.file} no longer exists. {self.summary}" if self.is_gone else self.summary

    def lines(self, count: int | None = None) -> list[str]:
        return [as_data(self.heading), *map(_line, self.rows[:count])]

    def as_json(self, count: int | None = None) -> dict[str, Any]:
        rows = [row.data for row in self.rows[:count]]
        about = {"file": self.file, "gone": self.is_gone} if self.file else {}
        return {"topic": self.topic, "summary": self.heading, **about, "rows": rows}

    def with_gone_files(self, is_gone: Callable[[str], bool]) -> "Answer":
        rows = [
            row.model_copy(update={"data": row.data | {"gone": is_gone(row.data["file"])}})
            if "file" in row.data
            else row
            for row in self.rows
        ]
        return self.model_copy(
            update={"rows": rows, "is_gone": bool(self.file and is_gone(self.file))}
        )


def _line(row: Row) -> str:
    return f"{row.line} (no longer exists)" if row.data.get("gone") else row.line


def recall_reply(
    answer: Answer, degraded: list[str], as_json: bool, limit: int, budget: int | None
) -> tuple[Reply, list[Row]] | None:
    """The reply with as many rows as fit, and those rows. None if not even one does."""
    most = min(limit, len(answer.rows))

    def render(count: int) -> Reply:
        if as_json:
            hits = {row.hit["id"]: row.hit for row in answer.rows[:count] if row.hit}
            data = {"hits": list(hits.values()), "confidence": "likely", "elided": most - count}
            return Reply(data | {"degraded": degraded, "answer": answer.as_json(count)})
        how = "limit" if count == limit else "max_tokens"
        notes = [f"more: raise {how}"] * (count < len(answer.rows))
        notes += [f"degraded: {as_data(reason)}" for reason in degraded]
        return Reply({"degraded": degraded}, quoted=tuple(answer.lines(count)), notes=tuple(notes))

    def fits(count: int) -> bool:
        reply = render(count)
        return not budget or count_tokens(to_json(reply.data) if as_json else reply.text) <= budget

    count = most if fits(most) else bisect_left(range(most), True, key=lambda n: not fits(n)) - 1
    return (render(count), answer.rows[:count]) if count >= min(1, most) else None
