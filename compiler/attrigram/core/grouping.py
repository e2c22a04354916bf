"""Which equations of an alternative are worked out together, in one function of a module."""

from attrigram.core.liveness import Liveness
from attrigram.core.lowering import is_repeat
from attrigram.model.grammar import Alternative, Grammar

Groups = dict[str, list[list[str]]]
"""By alternative, the targets of each group. No group reads a later one."""


def group_equations(grammar: Grammar, scores_on_demand: bool) -> Groups:
    """As few groups as the engines allow: what the scores need, a guard, and what is only reported.

    An equation stands alone where it may be asked for alone: among inherited attributes, whose order is found in the
    tree, and in an engine that finds the `scores_on_demand`, which splits its nodes by each value that it reads.
    """
    live = Liveness(grammar).equations
    groups = {}
    for alternative in grammar.alternatives:
        if not alternative.equations or is_repeat(alternative.rule):
            continue
        guards = alternative.guards
        scored = [t for t in alternative.equations if (alternative.name, t) in live]
        reported = [t for t in alternative.equations if t not in scored]
        if _has_inherited(grammar, alternative):
            found = [[target] for target in alternative.equations]
        elif scores_on_demand:
            found = [*([target] for target in scored), reported]
        else:
            constants = [t for t in reported if alternative.equations[t].is_constant and len(scored) > len(guards)]
            first = [t for t in alternative.equations if t in constants or (t in scored and t not in guards)]
            found = [first, guards, [t for t in reported if t not in constants]]
        groups[alternative.name] = [group for group in found if group]
    return groups


def _has_inherited(grammar: Grammar, alternative: Alternative) -> bool:
    symbols = [alternative.rule, *(item.symbol for item in alternative.items)]
    return any(attribute.inherited for symbol in symbols for attribute in grammar.attributes_of(symbol).values())
