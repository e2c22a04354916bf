"""Gives each `?` a stand-in value, so that a grammar can be checked and planned before it is fitted."""

import math
from dataclasses import replace
from typing import Any

from attrigram.diagnostics import Fault, Span
from attrigram.model import typecheck
from attrigram.model.grammar import Constant
from attrigram.model.probabilities import SUM_TOLERANCE, check_sum
from attrigram.model.scope import Scope
from attrigram.portable import added
from attrigram.syntax.tree import Syntax

SHARED = "?shared"


def start_of(node: Syntax) -> float | None:
    """The 1.5 of `?1.5`."""
    return float(node.text[1:]) if node.kind == "free" and node.text not in ("?", SHARED) else None


def has_free(node: Syntax) -> bool:
    return any(part.kind == "free" for part in node.walk())


def with_stand_ins(node: Syntax, value: Any) -> Syntax:
    """A number or a list, in which each `?` holds its start, or else its part of `value`."""
    if node.kind == "free":
        start = start_of(node)
        return replace(node, parts=[_literal(value, node.span, start)])
    if node.kind == "list" and not (isinstance(value, list) and value and isinstance(value[0], list)):
        each = value[0] if isinstance(value, list) else value
        return replace(node, parts=[with_stand_ins(part, each) for part in node.parts])
    return node


def _literal(value: Any, span: Span, start: float | None = None) -> Syntax:
    if isinstance(value, dict):
        return Syntax("dict", span)
    if isinstance(value, list):
        return Syntax("list", span, [_literal(each, span, start if each or not any(value) else None) for each in value])
    return Syntax("number", span, text=str(value if start is None else start))


def share_stand_ins(nodes: list[Syntax], scope: Scope, what: str) -> list[Syntax]:
    """Numbers that add up to 1: those that are free divide what the others leave."""
    if all(node.kind != "free" for node in nodes):
        return nodes
    fixed = [typecheck.number(node, scope, what, 0, 1).value for node in nodes if node.kind != "free"]
    rest = max(1 - math.fsum(fixed), 0.0)
    starts = {id(node): start_of(node) for node in nodes if node.kind == "free"}
    for node in nodes:
        if (start := starts.get(id(node))) is not None and not 0 < start <= 1:
            raise Fault("out-of-range", f"{what} cannot start at {start:g}", node.span, "it must be above 0, up to 1")
    unstarted = [node for node in nodes if node.kind == "free" and start_of(node) is None]
    each = max(rest - added(filter(None, starts.values())), SUM_TOLERANCE) / max(len(unstarted), 1)
    weights = [start_of(node) or each if node.kind == "free" else 0.0 for node in nodes]
    total = math.fsum(weights)
    return [
        replace(node, parts=[_literal(rest * weight / total, node.span)]) if weight else node
        for node, weight in zip(nodes, weights)
    ]


def read_shares(nodes: dict[str, Syntax], scope: Scope, subject: str, span: Span, fix: str) -> dict[str, Constant]:
    filled = share_stand_ins(list(nodes.values()), scope, "a probability")
    shares = {label: typecheck.number(node, scope, "a probability", 0, 1) for label, node in zip(nodes, filled)}
    check_sum(shares.values(), subject, span, fix)
    return shares
