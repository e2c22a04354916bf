"""Which terminals and rules can come both before and after each other in a pattern."""

from attrigram import graphs
from attrigram.model.grammar import Grammar


def loops_of(grammar: Grammar) -> list[set[str]]:
    """The symbols below each repeat, and those that each recursion passes on its way round."""
    items = [item for alternative in grammar.alternatives for item in alternative.items]
    bodies = [[item.symbol] for item in items if item.repeat in ("*", "+")]
    for component in map(set, graphs.components(grammar.rules, grammar.children_of)):
        alternatives = [each for name in component & grammar.rules.keys() for each in grammar.rules[name].alternatives]
        rounds = [{item.symbol for item in each.items} for each in alternatives]
        bodies.append([symbol for symbols in rounds if symbols & component for symbol in symbols - component])
    loops = [set(graphs.reachable(body, grammar.children_of)) for body in bodies]
    return [loop for loop in loops if len(loop) > 1]
