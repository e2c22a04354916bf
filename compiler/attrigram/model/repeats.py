"""Checks the bounds of a repeat, as in `x{2,4}`, and a distribution over its number of elements."""

import math
from dataclasses import replace

from attrigram.diagnostics import Fault
from attrigram.model import typecheck
from attrigram.model.distributions import read_distribution
from attrigram.model.expansion import Limit
from attrigram.model.expressions import INTEGER, NUMBER
from attrigram.model.free import has_free
from attrigram.model.grammar import ROOT, Attribute, Density, Item, Site
from attrigram.model.scope import Scope
from attrigram.syntax.tree import Syntax
from attrigram_templates.runtime.core.bounded_repeats import Bounds, length_logs

MAX_BOUND = 10_000
MAX_ALL_BOUNDS = 100_000
_ALL_BOUNDS = Limit(MAX_ALL_BOUNDS, "the bounds of the repeats add up to more than {}", "lower them, or use `*` or `+`")


def with_bounds(item: Item, node: Syntax, scope: Scope) -> Item:
    """`node` is what follows the item's symbol."""
    if node.kind == "repetition":
        return item
    least = _bound(node[0], scope)
    most = least if node.kind == "exactly" else None
    free = None
    if node.kind == "between" and len(node.parts) > 1:
        free = node[1].span if node[1].kind == "free" and node[1].text == "?" else None
        most = least + 1 if free else _bound(node[1], scope)
    if most is not None and most < least:
        message = f"a repeat cannot have at least {least} and at most {most} elements"
        raise Fault("out-of-range", message, node.span, f"write `{{{most},{least}}}`")
    if most == 0:
        raise Fault("out-of-range", "this repeat can have no element", node.span, "remove it, or raise its most")
    bounds = Bounds(least, most)
    scope.expansion.spend(_ALL_BOUNDS, most or least, node.span)
    is_plain = most is None and least < 2
    return replace(item, repeat=bounds.operator, bounds=None if is_plain else bounds, free_most=free)


def _bound(node: Syntax, scope: Scope) -> int:
    if has_free(node):
        raise Fault("bad-free", "`fit` chooses only the most of a repeat", node.span, "write it as in `x{1,?}`")
    if typecheck.number(node, scope, "a bound").value > MAX_BOUND:
        fix = "leave the most out, as in `x{1,}`, and bound `count(...)` with a guard"
        raise Fault("limit", f"a bound of a repeat can be at most {MAX_BOUND:,}", node.span, fix)
    return typecheck.whole(node, scope, "a bound", 0, MAX_BOUND)


def read_lengths(statement: Syntax, name: str, item: Item, scope: Scope) -> Density:
    """`repeat PATH ~ DISTRIBUTION`, where `name` is the path of the item."""
    path, node = statement.parts
    if item.bounds is None or item.bounds.most is None:
        least = item.bounds.least if item.bounds else int(item.repeat == "+")
        fix = f"give it one, as in `{{{least},50}}`, or let `fit` choose with `{{{least},?}}`"
        raise Fault("bad-density", f"`{item.span.text}` has no most, which a distribution needs", path.span, fix)
    is_table = any(part.kind == "call" and part[0].text == "categorical" for part in node.walk())
    count = Attribute("the number of elements", INTEGER if is_table else NUMBER, path.span)
    components = read_distribution(node, [count], "bayes", scope)
    lengths = Density(Site(f"repeat {name}", ROOT, (), None), components, None, path.span, statement)
    is_settled = not has_free(node) and not item.free_most
    if is_settled and max(lengths_at(lengths, item.bounds.counts)) == -math.inf:
        message = f"this gives no weight to any count from {item.bounds.least} to {item.bounds.most}"
        raise Fault("out-of-range", message, node.span, "change it, or the bounds of the repeat")
    return lengths


def lengths_at(lengths: Density, counts: range) -> list[float]:
    """The log probability of each count."""
    mixture = []
    for part in lengths.components:
        parameters = {name: given.value for name, given in part.parameters.items()}
        family = "normal_vector" if part.family == "normal" else part.family
        mixture.append((part.weight.value if part.weight else 1, family, parameters))
    return length_logs(mixture, counts)
