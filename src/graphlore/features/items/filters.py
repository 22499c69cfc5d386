"""Apply LangGraph's filters, such as `{"topic": "food", "stars": {"$gte": 4}}`."""

import operator
from typing import Any

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = {"$eq": operator.eq, "$ne": operator.ne, **_ORDERS}


def checked(wanted: Any) -> Any:
    if _is_comparison(wanted):
        if unknown := sorted(wanted.keys() - _OPERATORS.keys()):
            raise ValueError(f"{unknown[0][:60]} is not one of {', '.join(_OPERATORS)}")
    elif isinstance(wanted, dict | list):
        for inner in wanted.values() if isinstance(wanted, dict) else wanted:
            checked(inner)
    return wanted


def matches(value: Any, wanted: Any) -> bool:
    if _is_comparison(wanted):
        return all(_compares(value, sign, other) for sign, other in wanted.items())
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(matches(value.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, list) and isinstance(value, list):
        return len(value) == len(wanted) and all(map(matches, value, wanted))
    return bool(value == wanted)


def _is_comparison(wanted: Any) -> bool:
    return isinstance(wanted, dict) and any(name.startswith("$") for name in wanted)


def _compares(value: Any, sign: str, other: Any) -> bool:
    """Compare as numbers, or else as text, such as dates. Other values have no order."""
    if sign not in _ORDERS:
        return bool(_OPERATORS[sign](value, other))
    try:
        return bool(_ORDERS[sign](float(value), float(other)))
    except (TypeError, ValueError, OverflowError):
        return isinstance(value, str) and isinstance(other, str) and _ORDERS[sign](value, other)
