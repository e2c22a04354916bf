"""Orders each alternative's equations, and refuses a grammar that is not strongly non-circular."""

from attrigram import graphs
from attrigram.diagnostics import Report
from attrigram.model.grammar import Alternative, Grammar, Item

Needs = dict[tuple[str, str], set[str]]
"""For a rule and a synthesized attribute, the inherited attributes that it can depend on."""


def order_equations(grammar: Grammar, report: Report) -> None:
    needs = inherited_needs(grammar)
    for alternative in grammar.alternatives:
        if alternative.equations:
            _order(alternative, _Inputs(alternative, needs), report)


def inherited_needs(grammar: Grammar) -> Needs:
    alternatives = [alternative for alternative in grammar.alternatives if alternative.equations]
    needs: Needs = {}
    changed = any(a.inherited for rule in grammar.rules.values() for a in rule.attributes.values())
    while changed:
        changed = False
        for alternative in alternatives:
            own = grammar.rules[alternative.rule].attributes
            for name in own.keys() & alternative.equations.keys():
                reached = graphs.reachable([name], _Inputs(alternative, needs))
                known = needs.setdefault((alternative.rule, name), set())
                new = {key for key in reached if key in own and own[key].inherited} - known
                known |= new
                changed |= bool(new)
    return needs


class _Inputs:
    """What each value of an alternative is computed from, looking through its children."""

    def __init__(self, alternative: Alternative, needs: Needs) -> None:
        self.equations, self.needs = alternative.equations, needs
        self.items = {item.name: item for item in alternative.items}

    def __call__(self, key: str) -> list[str]:
        if key in self.equations:
            return self.equations[key].reads
        name, dot, attribute = key.partition(".")
        if not dot:
            return []
        item = self.items[name]
        source = item.folds[attribute][1] if attribute in item.folds else attribute
        selector = self._through(item, item.selectors[attribute]) if attribute in item.selectors else []
        return self._through(item, source) + selector

    def _through(self, item: Item, attribute: str) -> list[str]:
        if f"{item.name}.{attribute}" in self.equations:
            return [f"{item.name}.{attribute}"]
        return [f"{item.name}.{need}" for need in sorted(self.needs.get((item.symbol, attribute), ()))]


def _order(alternative: Alternative, inputs: _Inputs, report: Report) -> None:
    equations = alternative.equations
    components = graphs.components(equations, inputs)
    for component in components:
        first = next((key for key in equations if key in component), None)
        if first is not None and (len(component) > 1 or first in inputs(first)):
            cycle = [first, *graphs.path(graphs.reachable(inputs(first), inputs), first)]
            message = f"a circular definition: {' needs '.join(_as_written(key, inputs) for key in cycle)}"
            report.error("circular-attribute", message, alternative.spans[first], "compute one of them another way")
    alternative.equations = {key: equations[key] for component in components for key in component if key in equations}


def _as_written(key: str, inputs: _Inputs) -> str:
    name, dot, attribute = key.removeprefix("let ").partition(".")
    if not dot:
        return name
    item = inputs.items[name]
    return f"{item.symbol if name.isdigit() else name}.{item.folds.get(attribute, ('', attribute))[1]}"
