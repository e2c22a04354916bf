"""Which grammars the forest can read from left to right along an automaton, with the attributes in hand."""

from attrigram.automata.analysis import Analysis, Unsuited
from attrigram.automata.regular import Edge, recursion, unfold
from attrigram.automata.trellis import require_ordered_ties
from attrigram.core.liveness import Liveness
from attrigram.model.grammar import SPAN

_MOST_TRANSITIONS = 5_000


def walk_edges(analysis: Analysis) -> list[Edge]:
    """None for a grammar that has nothing to gain, or whose scores cannot be worked out as each node ends."""
    grammar = analysis.grammar
    if grammar.best or grammar.python or not analysis.nonlocal_factor:
        return []
    live = Liveness(grammar)
    if any(name == SPAN or _is_inherited(analysis, symbol, name) for symbol, name in live.attributes):
        return []
    try:
        analysis.require_one_alignment()
        require_ordered_ties(analysis, loops := recursion(analysis))
        edges = unfold(analysis, loops, all_tail_calls=False, most=_MOST_TRANSITIONS)
    except Unsuited:
        return []
    # A deferred alternative ends long after its first children, which are gone by then.
    deferred = {step.name for edge in edges for step in edge.steps if step.kind == "defer"}
    scored = {site.owner for site in grammar.sites.values()}
    waiting = (alternative for alternative in grammar.alternatives if alternative.name in deferred)
    return [] if any(each.guards or each.rule in scored or live.of(each.rule) for each in waiting) else edges


def _is_inherited(analysis: Analysis, symbol: str, name: str) -> bool:
    rule = analysis.grammar.rules.get(symbol)
    return rule is not None and name in rule.attributes and rule.attributes[name].inherited
