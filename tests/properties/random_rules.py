"""Random terminals and rules of a given shape, as yet without attributes or statistics."""

import itertools

from tests.properties.description import Alternative, Grammar, Item, Rule, Terminal
from tests.properties.random_bounds import add_bounds
from tests.properties.structure import has_cycle, reachable, shortest_lengths


def random_rules(rng, shape, switches):
    while True:
        terminals = _terminals(rng, switches, "abcde" if shape is nested else "abc"[: rng.randint(2, 3)])
        rules = [Rule(name) for name in "SABC"[: rng.choice([2, 2, 3] if shape is dense else [2, 3, 4])]]
        shape(rng, switches, rules, terminals)
        if "bounded" in switches:
            add_bounds(rng, rules)
        used = reachable(rules[0])
        if len(used) > 2 and max(shortest_lengths(rules[0]).values()) <= 4 and not has_cycle(rules[0]):
            break
    grammar = Grammar([each for each in terminals if each in used], [each for each in rules if each in used])
    if "loop" in switches:
        rule = rng.choice(grammar.rules)
        rule.alternatives.insert(rng.randint(0, len(rule.alternatives)), Alternative([Item(rule)]))
    for rule in grammar.rules:
        _name_parts(rng, rule)
    return grammar


def finite(rng, switches, rules, terminals):
    for index, rule in enumerate(rules):
        _fill(rng, switches, rule, terminals, rules[index + 1 :], "?")


def regular(rng, switches, rules, terminals):
    if rng.random() < 0.25:
        _states(rng, switches, rules, terminals)
        return
    for index, rule in enumerate(rules):
        _fill(rng, switches, rule, terminals, rules[index + 1 :], "?*+")
        if rng.random() < 0.35:
            items = [Item(rule), _item(rng, switches, terminals, rules[index + 1 :], "?")]
            rule.alternatives.append(Alternative(rng.choice([items, items[::-1]])))
            rng.shuffle(rule.alternatives)


def skipping(rng, switches, rules, terminals):
    """Like a profile: a rule can be passed over for a later one, and may go back to an earlier one with a token."""
    for index, rule in enumerate(rules):
        later = rules[index + 1 :]
        bodies = [[rng.choice(terminals), rng.choice(rules)] for _ in range(rng.randint(1, 2))]
        bodies += [later[:1], *([each] for each in later[1:] if rng.random() < 0.5)]
        rule.alternatives = [Alternative([Item(symbol) for symbol in body]) for body in bodies]
        rng.shuffle(rule.alternatives)


def nested(rng, switches, rules, terminals):
    """Deterministic: an alternative is known by its first terminal, and what it nests ends at a closer."""
    *openers, closer, operator = terminals
    for rule in rules:
        for index, opener in enumerate(rng.sample(openers, rng.randint(2, 3))):
            inner = [Item(rng.choice(rules), rng.choice(["", "", "*", "+", "?"])), Item(closer)] if index else []
            rule.alternatives.append(Alternative([Item(opener), *inner]))
        if rng.random() < 0.3:
            rule.alternatives.append(Alternative([Item(rule), Item(operator), Item(rng.choice(openers))]))
        if "empty" in switches and rng.random() < 0.3:
            rule.alternatives.append(Alternative([]))
        rng.shuffle(rule.alternatives)


def dense(rng, switches, rules, terminals):
    for rule in rules:
        pairs = [pair for pair in itertools.product(rules, repeat=2) if rng.random() < 0.8]
        bodies = pairs + [[terminal] for terminal in terminals if rng.random() < 0.8] or [terminals[:1]]
        rule.alternatives = [Alternative([Item(symbol) for symbol in body]) for body in bodies]
        rng.shuffle(rule.alternatives)


def general(rng, switches, rules, terminals):
    for rule in rules:
        _fill(rng, switches, rule, terminals, rules, "?*+")


def _states(rng, switches, rules, terminals):
    """Mutual recursion, all to one side: an automaton with a rule for each state."""
    side = rng.choice([1, -1])
    for rule in rules:
        moves = [[Item(rng.choice(terminals)), Item(rng.choice(rules))][::side] for _ in range(rng.randint(1, 2))]
        last = [] if "empty" in switches and rng.random() < 0.5 else [Item(rng.choice(terminals))]
        rule.alternatives = [Alternative(items) for items in [*moves, last]]
        rng.shuffle(rule.alternatives)


def _terminals(rng, switches, names):
    if "all-any" in switches:
        return [Terminal(name, pattern="any") for name in names]
    terminals = [Terminal(name) for name in names]
    if "quoted" in switches:
        terminals[-1] = Terminal(f'"{names[-1]}"')
    if "overlap" in switches:
        terminals.append(Terminal("either", pattern=("a", rng.choice(["b", "long name"]))))
    if "overlap" in switches and "comprehensions" in switches:
        terminals.append(Terminal("but", pattern=(rng.choice(["a", "b", "only here"]),), negated=True))
    if "else" in switches:
        terminals.append(Terminal("unnamed", pattern="else"))
    if "any" in switches:
        terminals.append(Terminal("anything", pattern="any"))
    return terminals


def _fill(rng, switches, rule, terminals, rules, repeats):
    for _ in range(rng.choice([1, 2, 2, 3])):
        items = [_item(rng, switches, terminals, rules, repeats) for _ in range(rng.choice([1, 2, 2, 3]))]
        rule.alternatives.append(Alternative(items))
    if "empty" in switches and rng.random() < 0.4:
        rule.alternatives.insert(rng.randint(0, len(rule.alternatives)), Alternative([]))


def _item(rng, switches, terminals, rules, repeats):
    symbol = rng.choice(rules if rules and rng.random() < 0.5 else terminals)
    if "groups" in switches and rng.random() < (0.35 if "comprehensions" in switches else 0.2):
        bodies = [rng.sample(terminals, rng.choice([1, 1, 2])) for _ in range(2)]
        symbol = Rule(None, [Alternative([Item(terminal) for terminal in body]) for body in bodies])
        for alternative in symbol.alternatives if "comprehensions" in switches else ():
            if rng.random() < 0.6:
                alternative.items[-1].binding = "inner"
                alternative.items[-1].repeat = rng.choice(["", "", *repeats]) if alternative.items[1:] else ""
    is_likely = "comprehensions" in switches and rng.random() < 0.3
    return Item(symbol, rng.choice(repeats) if is_likely or rng.random() < 0.35 else "")


def _name_parts(rng, rule):
    labelled = rng.random() < 0.5
    for index, alternative in enumerate(rule.alternatives):
        alternative.label = f"p{index + 1}" if labelled else None
        names = [item.symbol.name for item in alternative.items]
        for binding, item, name in zip("xyz", alternative.items, names):
            if not (name and name.isidentifier() and names.count(name) == 1 and rng.random() < 0.3):
                item.binding = binding
            for each in item.symbol.alternatives if name is None else ():
                each.items[-1].binding = each.items[-1].binding and f"{binding}s"
