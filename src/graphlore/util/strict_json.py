"""Strict parsing of JSON from outside: it refuses what two parsers could read differently."""

import base64
import json
import math
from codecs import BOM_UTF8
from collections.abc import Generator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import rfc8785
from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from graphlore.errors import InvalidInput
from graphlore.text.times.moments import parse_moment, stamp
from graphlore.util.validation import describe

T = TypeVar("T")

MAX_FILE_BYTES = 1024**3
MAX_LINE_BYTES = 16 * 1024**2  # room for the longest text: escaped, sealed, and in base64

EXACT = ConfigDict(strict=True, extra="forbid")


def canonical(value: Any) -> bytes:
    return rfc8785.dumps(value)


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    return base64.b64decode(text, validate=True)


def base64_of(size: int | None = None) -> AfterValidator:
    def check(text: str) -> str:
        data = from_base64(text)
        if to_base64(data) != text:  # spare bits would give one value several spellings
            raise ValueError("is not canonical base64")
        if size not in (None, len(data)):
            raise ValueError(f"should hold {size} bytes")
        return text

    return AfterValidator(check)


def _stamp(text: str) -> str:
    if stamp(parse_moment(text)) != text:
        raise ValueError("should be a time like 2026-01-31T09:30:00.000000Z")
    return text


Base64 = Annotated[str, base64_of()]
Hex16 = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Hex32 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Stamp = Annotated[str, Field(max_length=27), AfterValidator(_stamp)]


def load(shape: type[T], data: bytes) -> T:
    """Raises ValueError, which names the member at fault."""
    try:
        text = data.decode("utf-8-sig")
        value = json.loads(text, object_pairs_hook=_distinct, parse_constant=_not_json)
        if "\\ud" in text.lower():
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise ValueError("it holds a lone surrogate") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except (UnicodeDecodeError, json.JSONDecodeError):
        raise ValueError("it is not JSON in UTF-8") from None
    return conform(shape, value)


def conform(shape: type[T], value: Any) -> T:
    try:
        checked: T = _adapter(shape).validate_python(value)  # type: ignore[arg-type]
    except ValidationError as error:
        raise ValueError(describe(error)) from None
    return checked


def lines_of(path: Path, *, any_size: bool = False) -> Generator[tuple[int, bytes], None, None]:
    """The file's lines that are not blank, each with its number."""
    most = math.inf if any_size else MAX_FILE_BYTES
    too_large = InvalidInput(f"{path} is over the limit of 1 GiB")
    try:
        with path.open("rb") as file:
            if path.stat().st_size > most:
                raise too_large
            size = 0
            for number in count(1):
                if not (line := file.readline(MAX_LINE_BYTES + 1)):
                    return
                if len(line) > MAX_LINE_BYTES:
                    raise InvalidInput(f"{path}:{number}: the line is over the limit of 16 MiB")
                if (size := size + len(line)) > most:  # a pipe has no size to ask for
                    raise too_large
                if line.removeprefix(BOM_UTF8).strip():
                    yield number, line
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None


def load_first_line(shape: type[T], path: Path, *, any_size: bool = False) -> T:
    return load(shape, next(lines_of(path, any_size=any_size), (0, b""))[1])


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("it gives a member twice")
    return members


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")
