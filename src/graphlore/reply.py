"""What a verb answers: JSON data, and the parts of a text that is rendered last."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from graphlore.text.fence import fenced


@dataclass(frozen=True)
class Reply:
    data: dict[str, Any]
    body: str = ""
    ok: bool = True  # False for a check that ran and found something wrong
    quoted: tuple[str, ...] = ()  # lines of stored text, which follow the body inside a fence
    notes: tuple[str, ...] = ()  # what extensions add, which comes last

    @property
    def text(self) -> str:
        quoted = fenced(self.quoted) if self.quoted else ""
        return "\n".join(filter(None, [self.body, quoted, *self.notes]))

    def plus(self, data: Mapping[str, Any], *notes: str) -> Self:
        """The same reply, with more fields and more lines at its end."""
        return replace(self, data={**self.data, **data}, notes=(*self.notes, *notes))

    def lacking(self, lacks: list[str]) -> Self:
        """The same reply, which also says why it is not complete, if it is not."""
        return self.plus({"degraded": lacks}, *(f"degraded: {lack}" for lack in lacks))

    def quoting(self, data: Mapping[str, Any], *lines: str) -> Self:
        """The same reply, with more fields and more lines inside its fence."""
        return replace(self, data={**self.data, **data}, quoted=(*self.quoted, *lines))

    def reworded(self, change: Callable[[str], str]) -> Self:
        """The same reply, with `change` applied to each part of its text."""
        quoted, notes = tuple(map(change, self.quoted)), tuple(map(change, self.notes))
        return replace(self, body=change(self.body), quoted=quoted, notes=notes)

    def as_json(self) -> dict[str, Any]:
        """The form in which a team server sends it. Its client may still add to the fence."""
        parts = {"parts": [self.body, self.quoted, self.notes]} if self.quoted else {}
        return {"data": self.data, "text": self.text, "ok": self.ok} | parts

    @classmethod
    def from_json(cls, sent: Mapping[str, Any]) -> Self:
        body, quoted, notes = sent.get("parts") or (sent["text"], (), ())
        return cls(sent["data"], body, sent["ok"], tuple(quoted), tuple(notes))
