"""The types of what is done with lists and sets: `in`, `len`, `set`, `+`, comparing, and summing up."""

from dataclasses import replace
from functools import reduce

from attrigram.diagnostics import Fault
from attrigram.model.expressions import (
    ANY,
    BOOL,
    ID,
    INTEGER,
    NUMBER,
    OPEN,
    TEXT,
    Expr,
    Type,
    apply,
    call,
    const,
    join,
    sequence,
)
from attrigram.syntax.tree import Syntax

_CONTAINERS = ("list", "sequence", "set", "dict", "text", "any")
"""The kinds that have a `len`, and can stand after `in`."""


def _needs(wanted: str, expr: Expr, node: Syntax, fix: str = "") -> Fault:
    return Fault("wrong-type", f"this is {expr.type}, but {wanted} is needed", node.span, fix or f"write {wanted} here")


def member_type(container: Expr, node: Syntax) -> Type:
    """Of what can stand before `in`."""
    type_ = container.type
    if type_.kind not in _CONTAINERS:
        raise _needs("a list or a dict", container, node)
    if type_ == TEXT:
        return TEXT
    return ANY if type_.kind == "dict" or type_.element in (None, OPEN) else type_.element or ANY


def check_elements(values: list[Expr], node: Syntax) -> None:
    if any(value.type.varies for value in values):
        fix = "join lists with `+`, or take a number from each, such as its `len`"
        raise Fault("wrong-type", "a list cannot hold a set, or a list whose length varies", node.span, fix)


def as_list(expr: Expr, node: Syntax) -> Expr:
    """As the value of a `list` attribute."""
    type_ = expr.type
    if type_.kind == "sequence":
        return expr
    if type_.kind not in ("list", "any"):
        raise _needs("a list", expr, node, "write `[x]` for a list of one, or collect a repeat, as in `es.user`")
    element = OPEN if type_.kind == "list" and not type_.size else type_.element or ANY
    if element.kind == "dict":
        raise Fault("wrong-type", "a list attribute cannot hold dicts", node.span, "look the values up first")
    return replace(call("runtime.as_list", sequence(element), expr), defined=expr.defined and element != ANY)


def for_python(expr: Expr) -> Expr:
    return call("runtime.plain_list", ANY, expr) if expr.type.kind == "sequence" else expr


def is_concatenation(node: Syntax, terms: list[Expr]) -> bool:
    """Between vectors alone, `+` adds by element."""
    is_sum = all(operator.text == "+" for operator in node.parts[1::2])
    return is_sum and any(term.type.kind == "sequence" for term in terms)


def concatenated(node: Syntax, terms: list[Expr]) -> Expr:
    parts = [as_list(term, part) for term, part in zip(terms, node.parts[::2])]
    return reduce(lambda head, tail: call("runtime.concatenated", join(head.type, tail.type), head, tail), parts)


def check_comparable(operator: str, left: Expr, right: Expr, node: Syntax) -> None:
    """Sets are also ordered, as subsets."""
    kinds = {left.type.kind, right.type.kind} - {"any"}
    if kinds != {"set"} and not (operator in ("==", "!=") and kinds <= {"sequence", "list"}):
        fix = "compare its `len`, or fold it first, as in `max(es.amount)` or `all(e.amount > 0 for e in es)`"
        raise Fault("wrong-type", f"{left.type} is compared with {right.type}", node.span, fix)


def function(name: str, values: Expr, node: Syntax) -> Expr:
    """`len`, `set`, `all`, `any`, or a fold of a list that is already made."""
    type_ = values.type
    if name == "len":
        if type_.kind not in _CONTAINERS and type_ not in (ID, OPEN):
            raise _needs("a list, a set or text", values, node[1])
        is_total = values.defined and type_ not in (ANY, ID, OPEN)
        return replace(call("len", INTEGER, values), defined=is_total)
    if name == "set":
        if type_.kind not in ("list", "sequence", "set", "any") or (type_.element and type_.element.kind == "dict"):
            raise _needs("a list", values, node[1])
        found = call("runtime.set_of", Type("set", type_.element or ANY), values)
        return replace(found, defined=values.defined and type_ != ANY)
    if name in ("first", "last", "count"):
        fix = "write `len(x)` for its length, `x[0]` for its first element and `x[-1]` for its last"
        raise Fault("bad-call", f"`{name}` needs a repeat, and this is {type_}", node.span, fix)
    if type_.kind not in ("list", "sequence") or not type_.element:
        raise _needs("a list", values, node[1], f"write a comprehension, as in `{name}(e.amount > 0 for e in es)`")
    if not (type_.element.is_numeric or type_.element == ANY):
        raise _needs("a list of numbers", values, node[1])
    return summary(name, values)


def summary(name: str, values: Expr) -> Expr:
    """Of a list of numbers. It is undefined where Python would raise."""
    if name in ("all", "any"):
        return call(name, BOOL, values)
    if name in ("min", "max"):
        return apply("+", NUMBER, call(name, NUMBER, values), const(0.0))
    total = call("runtime.spread_of" if name in ("std", "spread") else "math.fsum", NUMBER, values)
    if name in ("sum", "spread"):
        return total
    mean = apply("/", NUMBER, total, call("len", INTEGER, values))
    return apply("sqrt", NUMBER, mean) if name == "std" else mean
