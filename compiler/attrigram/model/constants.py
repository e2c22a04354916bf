"""Evaluates expressions in the compiler: constants, and `id` values as far as they can be followed."""

import math
import operator
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from attrigram.model.expressions import INTEGER, NUMBER, Expr
from attrigram.portable import added
from attrigram_templates.runtime.features.text_functions import as_text, matches_whole, number_of, shape_of
from attrigram_templates.runtime.features.times import time_in

MAX_TEXT = 10_000_000


def _concatenated(head: str, tail: str) -> str:
    """Each `let` could double a text."""
    if len(head) + len(tail) > MAX_TEXT:
        raise OverflowError
    return head + tail


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": math.pow,
    "neg": operator.neg,
    "not": operator.not_,
    "abs": abs,
    "min": min,
    "max": max,
    "least": min,
    "greatest": max,
    "sum": added,
    "norm": lambda values: math.hypot(*values),
    "index": operator.getitem,
    "concatenate": _concatenated,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
}
_CALLS: dict[str, Callable[..., Any]] = {"len": len, "runtime.as_list": list, "runtime.concatenated": operator.add}
_CALLS |= {"runtime.set_of": frozenset, "all": all, "any": any}
_CALLS |= {"str.lower": str.lower, "str.upper": str.upper}
_CALLS |= {f"runtime.{each.__name__}": each for each in (as_text, matches_whole, number_of, shape_of, time_in)}


class NoValue(Exception):
    """The expression is undefined, or reads something that is not known."""


def evaluate(expr: Expr, known: Mapping[str, Any]) -> Any:
    if expr.op == "let":
        return expr.value
    try:
        value = _evaluate(expr, known)
        if all(math.isfinite(x) for x in (value if expr.type.is_vector else [value]) if isinstance(x, int | float)):
            return value
    except (ArithmeticError, LookupError, TypeError, ValueError):
        pass
    raise NoValue


def _evaluate(expr: Expr, known: Mapping[str, Any]) -> Any:
    op = expr.op
    if op in ("const", "numbers"):
        return expr.value
    if op in ("ref", "given"):
        return known[expr.value]
    if op == "python":
        raise NoValue
    if op == "if":
        return evaluate(expr.args[1 if evaluate(expr.args[0], known) else 2], known)
    if op in ("and", "or"):
        first = evaluate(expr.args[0], known)
        return first if bool(first) == (op == "or") else evaluate(expr.args[1], known)
    if op == "compare":  # a chain reads no further than its first false link
        links = pairwise(evaluate(arg, known) for arg in expr.args)
        return all(_FUNCTIONS[name](*link) for name, link in zip(expr.value, links))
    args = [evaluate(arg, known) for arg in expr.args]
    if op in ("list", "tuple"):
        return args if op == "list" else tuple(args)
    if op == "dict":
        return dict(zip(args[::2], args[1::2]))
    if op == "slice":
        bounds = iter(args[1:])
        return args[0][slice(*(next(bounds) if is_given else None for is_given in expr.value))]
    if op == "call":
        return _CALLS[expr.value](*args)
    if op == "as":
        return args[0] + 0.0 if expr.type == NUMBER else int(args[0]) if expr.type == INTEGER else args[0]
    function = _FUNCTIONS.get(op) or getattr(math, op)
    if expr.type.is_vector and op != "index":
        columns = [arg if isinstance(arg, list | tuple) else [arg] * expr.type.size for arg in args]
        return [function(*row) for row in zip(*columns)]
    return function(*args)
