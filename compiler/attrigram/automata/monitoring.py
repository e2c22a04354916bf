"""The automaton of a stream that has to look at nodes before they end."""

from collections.abc import Iterator

from attrigram import graphs
from attrigram.automata.analysis import Analysis, Unsuited
from attrigram.automata.regular import Edge, Step, recursion, unfold
from attrigram.model.grammar import SPAN, Alternative


def monitored_edges(analysis: Analysis, most: int) -> list[Edge]:
    """They mark each child that inherits, and where a guard is settled before its node ends. Without either, none.

    Rules that recurse other than as repeats get nothing to inherit, since not all their nodes are marked.
    """
    grammar = analysis.grammar
    heirs = {name for name, rule in grammar.rules.items() if len(rule.synthesized) < len(rule.attributes)}
    checks = {(each.name, place) for each in grammar.alternatives for place in _early_places(each)}
    if not heirs and not checks:
        return []
    try:
        loops = recursion(analysis)
        edges = unfold(analysis, loops, all_tail_calls=False, most=most)
    except Unsuited:
        return []
    heirs -= set(loops.written)
    items = {alternative.name: alternative.items for alternative in grammar.alternatives}

    def marks(step: Step) -> Iterator[Step]:
        if step.kind in ("give", "defer"):
            child = step.child if step.kind == "give" else len(items[step.name]) - 1
            if (step.name, child) in checks:
                yield Step("check", step.name, child)
        if step.kind not in ("give", "keep") or items[step.name][step.child].symbol in heirs:
            yield step

    return [edge._replace(steps=tuple(mark for step in edge.steps for mark in marks(step))) for edge in edges]


def _early_places(alternative: Alternative) -> Iterator[int]:
    """For each guard that does not read the last child, how many children settle it."""
    equations = alternative.equations
    ends = {item.name: place for place, item in enumerate(alternative.items, 1)}
    for guard in alternative.guards:
        inputs = graphs.reachable([guard], lambda key: equations[key].reads if key in equations else ())
        place = max((ends.get(key.partition(".")[0], 0) for key in inputs if "." in key), default=0)
        if place < len(alternative.items) and SPAN not in inputs:
            yield place
