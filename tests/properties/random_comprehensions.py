"""Random comprehensions and lists over an alternative's repeats, and shorthands for symbols.

A comprehension's element is always `e`. Rules may have the list `seen`.
"""

import re

from tests.properties import random_expressions as expressions
from tests.properties.derivation import gives, inner_names
from tests.properties.description import Terminal

FOLDS = ["sum", "mean", "std", "min", "max", "first", "last"]


def _has(symbol, name):
    return any(attribute.name == name for attribute in symbol.attributes)


def _collections(items):
    """The names that stand for any number of nodes, each with the attributes that can be read from one."""
    for item in items:
        if item.repeat:
            yield item.name, _readable(item.symbol)
        for name in inner_names(item):
            inner = [each.items[-1] for each in item.symbol.alternatives if each.items[-1].binding == name]
            yield name, sorted({attribute for each in inner for attribute in _readable(each.symbol)})


def _readable(symbol):
    if symbol.name:
        return [name for name in "uvrn" if _has(symbol, name)] + ["symbol"] * isinstance(symbol, Terminal)
    owners = {
        name: [sum(gives(item, name) for item in each.items) for each in symbol.alternatives]
        for name in ("v", "r", "n", "symbol")
    }
    return [name for name, counts in owners.items() if max(counts) == 1]


def operands(rng, switches, grammar, items, outer):
    """Numbers. The clauses may read any of the numbers `outer`, which so may be later siblings or plain folds."""
    found = []
    for name, attributes in _collections(items):
        for _ in range(2):
            found.append(_operand(rng, switches, grammar, name, attributes, outer))
    for item in items:
        if not item.repeat and item.symbol.name is None:
            found += [f"{item.name}.{each}" for each in _readable(item.symbol) if each != "symbol"]
        if not item.repeat and _has(item.symbol, "seen"):
            found.append(_of_list(rng, f"{item.name}.seen"))
    return found


def _operand(rng, switches, grammar, name, attributes, outer):
    own = [f"e.{each}" for each in attributes if each != "symbol"]
    if "span" in switches and "errors" not in switches:
        own.append("(span(e)[1] - span(e)[0])")
    numbers = own * 2 + rng.sample(outer, min(len(outer), 1)) or ["1.3"]
    tests = [expressions.condition(rng, switches, numbers)]
    # What `symbol` is after an edit, or with no symbols in the record, is left to the example-based tests.
    if "symbol" in attributes and grammar.alphabet and not switches & {"errors", "all-any"}:
        tests += [f'e.symbol == "{rng.choice(grammar.alphabet)}"', 'e.symbol not in ["a", "c"]']
    loop = f"for e in {name}" + rng.choice(["", *(f" if {test}" for test in tests * 2)])
    term = expressions.number(rng, switches, numbers)
    plain = [each for each in attributes if each != "symbol"]
    match rng.choice(["fold"] * 5 + ["count", "all", "any", "list", "plain"]):
        case "count":
            return f"count(e {loop})"
        case "all" | "any" as fold:
            return f"(1.7 if {fold}({rng.choice(tests)} {loop}) else 0.8)"
        case "list" if plain:
            return _of_list(rng, rng.choice([f"[e.{plain[0]} {loop}]", f"{name}.{plain[-1]}"]))
        case "plain" if plain:
            return _fold(rng, f"{name}.{rng.choice(plain)}")
    return _fold(rng, f"({term} {loop})")


def _fold(rng, over):
    fold = rng.choice(FOLDS)
    call = f"sum({over})" if fold == "sum" else f"{fold}({over}, default=1.5)"
    return f"({call} + 0.25)" if fold == "std" else call  # a rounded 0 could fall either side of a support's edge


def _of_list(rng, text):
    forms = ["len({})", "({} + [1.1])[0]", "([0.9] + {})[-1]", "(2.1 if 2 in {} else 0.7)", "{}[1]"]
    return rng.choice(forms).format(text)


def joined_lists(rng, items):
    parts = [f"{item.name}.seen" for item in items if not item.repeat and _has(item.symbol, "seen")]
    parts += [f"{name}.{each}" for name, attributes in _collections(items) for each in attributes if each in "uv"]
    single = [f"{item.name}.v" for item in items if not item.repeat and _has(item.symbol, "v")]
    parts.insert(rng.choice([0, len(parts)]), f"[{', '.join(single)}]")
    return " + ".join(parts)


def add_shorthands(rng, grammar):
    """They change the text alone."""
    for terminal in grammar.terminals:
        terminal.listed = isinstance(terminal.pattern, tuple) and rng.random() < 0.5
    for alternative in (each for rule in grammar.rules for each in rule.alternatives):
        text = " ".join([*alternative.assignments.values(), alternative.guard or ""])
        for item in alternative.items:
            is_read = re.search(rf"\b{item.binding}\b", text)
            item.as_letter = getattr(item.symbol, "quoted", False) and not item.repeat and not is_read
