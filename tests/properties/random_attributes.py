"""Gives a grammar random attributes, assignments and guards.

Terminals have `v`, `r` (floats), `n` (whole numbers), `vec` and `tag`. Rules have `u`, `pos`, `k` and `kind`, which
never read an inherited value, and `w` and the inherited `h`, which may. A child's `h` reads `w` only from children
before it in a random order, so the grammar is strongly non-circular whichever way the values flow.
"""

from tests.properties import random_comprehensions as comprehensions
from tests.properties import random_expressions as expressions
from tests.properties.derivation import copy_sources
from tests.properties.description import Attribute, Terminal
from tests.properties.structure import is_loop

ID_VALUES = {"k": ["1", "2"], "kind": ['"thin"', '"wide"'], "tag": ["1", "2"], "side": ["1", "2"]}


def add_terminal_attributes(rng, switches, grammar):
    extras = ["r", "n"] + ["vec"] * ("vectors" in switches) + ["tag"] * ("ids" in switches and "errors" not in switches)
    extras = [name for name in extras if rng.random() < (0.8 if name == "vec" else 0.3)]
    for terminal in grammar.terminals:
        if terminal.quoted or (terminal.pattern != "any" and rng.random() < 0.15):
            continue
        for name in ["v"] + [name for name in extras if rng.random() < 0.7]:
            attribute = Attribute(name, discrete=name == "tag", size=2 if name == "vec" else None)
            # A deleted terminal without a default leaves little that is defined.
            if name in ("v", "r") and rng.random() < (0.8 if "errors" in switches else 0.4 * ("missing" in switches)):
                attribute.default = round(rng.uniform(1, 3), 2)
            elif "missing" in switches and rng.random() < 0.6:
                attribute.optional = True
            terminal.attributes.append(attribute)


def add_rule_attributes(rng, switches, grammar):
    if "givens" in switches:
        grammar.givens = [Attribute("scale", optional="missing" in switches and rng.random() < 0.5)]
    if "python" in switches:
        grammar.python = expressions.PYTHON
    if "mappings" in switches:
        # What `symbol` is after an edit, and what a missing key gives, are left to the example-based tests.
        sizes = {symbol: round(rng.uniform(0.5, 3), 1) for symbol in grammar.alphabet}
        grammar.constants = {"STEPS": [0.4, 1.1, 2.3]} | ({"SIZE": sizes} if sizes and "errors" not in switches else {})
    for rule in grammar.rules:
        if rule is grammar.rules[0] or rng.random() < 0.9:
            rule.attributes = _declarations(rng, switches, rule is grammar.rules[0])
    for rule in grammar.rules:
        for alternative in rule.alternatives:
            if not is_loop(rule, alternative):
                Actions(rng, switches, grammar, rule, alternative).write()


def _declarations(rng, switches, is_start):
    wanted = [
        (Attribute("u"), True),
        (Attribute("w"), "inherited" in switches or rng.random() < 0.5),
        (Attribute("pos", size=2), "vectors" in switches),
        (Attribute("k", discrete=True), "ids" in switches),
        (Attribute("kind", discrete=True), "strings" in switches),
        (Attribute("h", inherited=True), "inherited" in switches and not is_start and rng.random() < 0.85),
    ]
    found = [attribute for attribute, declared in wanted if declared]
    if "comprehensions" in switches:
        found += [Attribute("seen", is_list=True)] * (rng.random() < 0.4)
        for attribute in found:
            if attribute.name in ("u", "w", "h") and rng.random() < 0.3:
                attribute.default = round(rng.uniform(0.5, 3), 2)
    return found


def _has(symbol, name):
    return any(attribute.name == name for attribute in symbol.attributes)


class Actions:
    """Writes the block and the guard of one alternative."""

    def __init__(self, rng, switches, grammar, rule, alternative):
        self.rng, self.switches, self.grammar, self.rule, self.alternative = rng, switches, grammar, rule, alternative
        self.items = alternative.items

    def write(self):
        rng, switches, rule = self.rng, self.switches, self.rule
        operands = self._operands()
        assignments = {}
        if "comprehensions" in switches:
            operands += 2 * comprehensions.operands(rng, switches, self.grammar, self.items, operands)
            if _has(rule, "seen"):
                assignments["seen"] = comprehensions.joined_lists(rng, self.items)
        if "locals" in switches and operands and rng.random() < 0.5:
            assignments["let gap"] = expressions.number(rng, switches, operands)
            operands += ["gap"] * 2
        assignments["u"] = expressions.number(rng, switches, operands)
        assignments["pos"] = expressions.vector(rng, switches, self._vectors(), operands)
        for name in ("k", "kind"):
            sources = self._plain(name) + self._plain("tag") * (name == "k")
            assignments[name] = expressions.identifier(rng, switches, ID_VALUES[name], sources, operands)

        operands += ["u"] * _has(rule, "u") + ["h"] * 2 * _has(rule, "h")
        for item in rng.sample(self.items, len(self.items)):
            has_default = any(each.name == "h" and each.default for each in item.symbol.attributes)
            if (
                _has(item.symbol, "h")
                and not (has_default and rng.random() < 0.3)
                and not (_has(rule, "h") and self._copies())
            ):
                assignments[f"{item.name}.h"] = expressions.number(rng, switches, operands)
            if _has(item.symbol, "w"):
                operands += [expressions.reading(rng, item, "w")] * 3
        assignments["w"] = expressions.number(rng, switches, operands)

        for name in ("u", "w", "pos", "k", "kind"):
            if not _has(rule, name) or (len(copy_sources(self.alternative, name)) == 1 and self._copies()):
                del assignments[name]
        defaulted = [each.name for each in rule.attributes if each.default and not each.inherited]
        for name in defaulted:
            if not copy_sources(self.alternative, name) and rng.random() < 0.5:
                del assignments[name]
        self.alternative.assignments = dict(rng.sample(list(assignments.items()), len(assignments)))
        if "guards" in switches and operands and rng.random() < 0.4:
            self.alternative.guard = self._guard(operands + ["w"] * _has(rule, "w"))

    def _copies(self):
        return "copies" in self.switches and self.rng.random() < 0.6

    def _plain(self, name):
        return [f"{item.name}.{name}" for item in self.items if not item.repeat and _has(item.symbol, name)]

    def _vectors(self):
        vectors = self._plain("vec") + self._plain("pos") + [each.name for each in self.grammar.measures if each.size]
        for item in self.items:
            for name in ("vec", "pos"):
                if item.repeat == "+" and _has(item.symbol, name):
                    vectors.append(f"{self.rng.choice(['sum', 'mean', 'first', 'last'])}({item.name}.{name})")
        return vectors

    def _operands(self):
        """Floats that no inherited attribute feeds."""
        rng, constants = self.rng, self.grammar.constants
        operands = [given.name for given in self.grammar.givens] + ["m"] * bool(self.grammar.measures)
        for item in self.items:
            names = ["u", "u", "v", "v", "r", "n"] * (3 if item.repeat else 1)  # there are many folds to try
            operands += [expressions.reading(rng, item, name) for name in names if _has(item.symbol, name)]
            if item.repeat:
                operands.append(f"count({item.name})")
            elif (
                "SIZE" in constants
                and isinstance(item.symbol, Terminal)
                and item.symbol.symbols
                and not item.symbol.negated
            ):
                operands.append(f"SIZE[{item.name}.symbol]")
        operands += [rng.choice([f"norm({each})", f"{each}[0]", f"{each}[1]"]) for each in self._vectors()]
        operands += [f"STEPS[{source}]" for source in self._plain("k") if "STEPS" in constants]
        # The language does not say which child an inserted token is under, nor where a wrapped span starts.
        if "span" in self.switches and "errors" not in self.switches:
            for name in ["", *(item.name for item in self.items if not item.repeat)]:
                ends = [] if "cyclic" in self.switches else [f"span({name})[0]", f"span({name})[1]"]
                operands.append(rng.choice([f"(span({name})[1] - span({name})[0])", *ends]))
        return operands

    def _guard(self, operands):
        guard = expressions.condition(self.rng, self.switches, operands)
        sources = self._plain("k")
        return f"{self.rng.choice(sources)} != 1 or {guard}" if sources and self.rng.random() < 0.4 else guard
