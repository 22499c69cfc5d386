"""The named queries of cypher/.

A file is one plain statement, so that it can be pasted into Neo4j Browser as it is. Its opening
WITH gives each parameter a value on a line of its own. Here that value is swapped for a `$name`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graphlore.errors import InvalidInput
from graphlore.text.names.entities import entity_key
from graphlore.text.times.moments import parse_moment

_IN_WHEEL = Path(__file__).parent / "cypher"
_IN_CHECKOUT = Path(__file__).parent / "../../../../cypher"
_DECLARATION = re.compile(
    r"^(?:WITH| {4}) (?P<value>.+) AS (?P<name>\w+),?  // (?P<help>.+)$", re.MULTILINE
)


def _whole_number(value: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", str(value)):
        raise ValueError("should be a whole number")
    return int(value)


class Parameter(NamedTuple):
    name: str
    value: str  # in Cypher; its form tells the parameter's type
    help: str

    @property
    def is_required(self) -> bool:
        """A name in the file is only an example, whereas a date or a number is a default."""
        return self.value.startswith(("'", "toLower("))

    def convert(self, given: Any) -> Any:
        read: Callable[[Any], Any] = str
        if self.value.startswith("datetime("):
            read = parse_moment
        elif self.value.isdecimal():
            read = _whole_number
        elif self.value.startswith("toLower("):
            read = entity_key
        try:
            if not isinstance(given, str | int | float):
                raise ValueError("should be text or a number")
            return read(given if read is parse_moment else str(given))
        except ValueError as error:
            raise InvalidInput(f"{self.name}: {error}") from None


@dataclass(frozen=True)
class NamedQuery:
    name: str
    text: str

    @property
    def question(self) -> str:
        return self.text.partition("\n")[0].removeprefix("// ")

    @property
    def parameters(self) -> list[Parameter]:
        """Its parameters, except `scope`, which is always that of the project in use."""
        declared = (Parameter(**found.groupdict()) for found in _DECLARATION.finditer(self.text))
        return [parameter for parameter in declared if parameter.name != "scope"]

    def bind(self, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The statement and its values. No value ever becomes part of the statement."""
        known = {parameter.name: parameter for parameter in self.parameters}
        if unknown := sorted(given.keys() - known.keys()):
            takes = ", ".join(known) or "none"
            raise InvalidInput(
                f"{self.name} has no parameter {unknown[0][:60]!r}; it takes {takes}"
            )
        values = {n: known[n].convert(value) for n, value in given.items() if value is not None}
        for name, parameter in known.items():
            if parameter.is_required and name not in values:
                raise InvalidInput(f"{self.name} needs {name} ({parameter.help}): --set {name}=…")

        def swap(found: re.Match[str]) -> str:
            name = found["name"]
            bound = name in values or name == "scope"
            return found[0].replace(found["value"], f"${name}", 1) if bound else found[0]

        return _DECLARATION.sub(swap, self.text), values


@cache
def library() -> dict[str, NamedQuery]:
    folder = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT.resolve()
    files = sorted(folder.glob("*.cypher"))
    return {file.stem: NamedQuery(file.stem, file.read_text(encoding="utf-8")) for file in files}


def named_query(text: str) -> NamedQuery | None:
    """The query with this name, or None if `text` is Cypher, which is never a single word."""
    name = text.strip().removesuffix(".cypher")
    if not re.fullmatch(r"[\w-]+", name):
        return None
    if name not in library():
        raise InvalidInput(f"no query is called {name[:60]!r}; there are {', '.join(library())}")
    return library()[name]
