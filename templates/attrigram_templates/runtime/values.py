"""Attribute values. One that is undefined is a float that is not finite."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .features import _VECTORS

_Array = Any  # a NumPy array
_Pattern = tuple[Sequence[Any], dict[str, Any]]  # the symbols, and the record's values by name
_Equation = Callable[[Any], Any]
_Value = TypeVar("_Value")
_ZERO = -math.inf  # the log of probability zero
_UNDEFINED = (ArithmeticError, LookupError, TypeError, ValueError)
_NEITHER: Any = math.nan  # a condition that is undefined


class _Refusal(Exception):
    """Ends the work on one pattern. Its arguments are a status and a message."""


def _log(x: float) -> float:
    return math.log(x) if x > 0 else _ZERO


def _log_sum(terms: Sequence[float]) -> float:
    top = max(terms, default=_ZERO)
    return top + math.log(sum([math.exp(term - top) for term in terms])) if top > _ZERO else _ZERO


def _plain(value: Any) -> Any:
    """A value as results report it."""
    if _VECTORS and isinstance(value, list | tuple):
        return [float(part) for part in value] if _is_defined(value) else None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_defined(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_defined, value))
    return not isinstance(value, float) or math.isfinite(value)


def _known(value: _Value) -> _Value:
    """Stops an undefined value from reaching an operation that would hide it, such as `max` or `<`."""
    if math.isfinite(value) if isinstance(value, float) else _is_defined(value):
        return value
    raise ArithmeticError


def _holds(condition: Any) -> bool:
    return condition is True or (bool(condition) and _is_defined(condition))


def _attempt(equation: _Equation, values: Any) -> Any:
    try:
        return equation(values)
    except _UNDEFINED:
        return getattr(equation, "undefined", math.nan)


def _vector_rule(size: int, equation: Any) -> Any:
    """Marks an equation whose value is a vector even when it is undefined."""
    equation.undefined = [math.nan] * size
    return equation


def _each(function: Callable[..., float], *operands: Any) -> list[float]:
    """Arithmetic on vectors, by element."""
    size = max(len(operand) for operand in operands if isinstance(operand, list | tuple))
    results = []
    for row in zip(*(operand if isinstance(operand, list | tuple) else [operand] * size for operand in operands)):
        try:
            results.append(function(*row))
        except _UNDEFINED:
            results.append(math.nan)
    return results


def _call(functions: dict[str, Any], name: str, *arguments: Any) -> Any:
    """Runs a function of the grammar's own Python."""
    try:
        value = functions[name](*(list(given) if isinstance(given, list) else given for given in arguments))
    except Exception as error:
        raise _Refusal("invalid", f"the function `{name}` raised {type(error).__name__}: {error}") from error
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None:
        raise ArithmeticError
    return value


def _as_number(value: Any) -> float:
    if isinstance(value, str | bytes) or not hasattr(value, "__float__"):
        raise _Refusal("invalid", f"a semantic rule gives {value!r:.40} where a number is needed")
    return float(value)


def _as_vector(value: Any, size: int) -> list[float]:
    if not isinstance(value, list | tuple) or len(value) != size:
        raise _Refusal("invalid", f"a semantic rule gives {value!r:.40} where a vector of {size} is needed")
    return [_as_number(part) for part in value]


def _as_id(value: Any) -> int | str:
    if isinstance(value, str):
        return value
    if not isinstance(value, int | float) or _known(value) % 1:
        raise _Refusal("invalid", f"a semantic rule gives {value!r:.40} where an integer or text is needed")
    return int(value)


def _as_integer(value: Any) -> int:
    if isinstance(value, str):
        raise ValueError
    return int(value)
