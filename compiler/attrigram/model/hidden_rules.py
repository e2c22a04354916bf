"""Lowers a comprehension to what an author could have written: attributes of the elements' rule, and plain folds.

In `es:(pay | refund)*`, `sum(e.amount for e in es if e.symbol == "pay")` gives the group an attribute that is
`pay.amount` in one alternative and 0 in the other, and sums that. Any other repeated item is first put in a group of
its own. What the clauses read from outside the element is handed down as inherited attributes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

from attrigram.model.elements import (
    ELEMENT,
    Symbols,
    group_of,
    items_named,
    owners,
    reads_element,
    specialized,
    undefined,
)
from attrigram.model.expressions import BOOL, INTEGER, NUMBER, SPAN_TYPE, Expr, Type, apply, const, ref, sequence
from attrigram.model.grammar import COUNT, SPAN, Alternative, Attribute, Grammar, Item, Rule
from attrigram.model.naming import name_from

_OUTER = "outer"
"""The `op` of an expression, its `value`, that belongs to the alternative in which the comprehension stands."""
_ALWAYS = const(1)
_WORDS = {"==": "is", "!=": "not", "<": "below", "<=": "at_most", ">": "above", ">=": "at_least", "not in": "not_in"}
_WORDS |= {"+": "plus", "-": "minus", "*": "times", "/": "over", "neg": "minus", "**": "to"}
_Lookup = Callable[[Expr], Expr]
"""Gives an outer expression as some alternative can read it."""


@dataclass(frozen=True)
class Query:
    """The fold `kind` of `term`, over the elements of the items named `target` for which `condition` holds."""

    kind: str
    target: str
    term: Expr
    condition: Expr | None = None
    variable: str = "e"
    name: str = ""
    """For the hidden attribute. Without one it is named by what the clauses read."""

    @property
    def type(self) -> Type:
        return sequence(self.term.type) if self.kind == "list" else self.term.type


def fold(item: Item, kind: str, attribute: Attribute | None = None, selector: Attribute | None = None) -> Expr:
    """Asks a repeat for a fold of its elements' attribute. A count needs none."""
    if attribute is None:
        item.folds[COUNT] = ("count", "")
        return ref(f"{item.name}.{COUNT}", INTEGER, True)
    if kind == "list" and attribute.type.varies:
        kind = "join"
    key = f"{kind}({attribute.name}|{selector.name})" if selector else f"{kind}({attribute.name})"
    item.folds[key] = (kind, attribute.name)
    type_ = attribute.type
    defined = attribute.defined
    if selector:
        item.selectors[key] = selector.name
        defined &= fold(item, "sum", selector).defined
    if kind == "spread":
        fold(item, "sum", attribute)
        fold(item, "count")
        return ref(f"{item.name}.{key}", type_ if type_.is_vector else NUMBER, False)
    if kind == "list":
        type_ = sequence(type_)
    return ref(f"{item.name}.{key}", type_, defined and (kind != "sum" or type_ == INTEGER))


class HiddenRules:
    """Those of one alternative. They are kept apart from the grammar until its types are settled."""

    def __init__(self, grammar: Grammar, alternative: Alternative) -> None:
        self.grammar = grammar
        self.alternative = alternative
        self.rules: dict[str, Rule] = {}
        self.wrapped: dict[str, Item] = {}
        """The items that get a group of their own, by its name."""

    def gather(self, query: Query, item: Item) -> Expr:
        """The value means nothing if no element is chosen, unless it is a sum or a list."""
        condition = query.condition and _marked(query.condition)
        query = replace(query, term=_marked(query.term), condition=condition)
        return self._item(query, self.alternative, item, lambda outer: outer)

    def install(self) -> None:
        for name, item in self.wrapped.items():
            self._pass_through(self.rules[name], item)
            item.symbol = name
        self.grammar.rules.update(self.rules)

    def _pass_through(self, rule: Rule, item: Item) -> None:
        """What the alternative says of the item's own attributes has to reach them through the group."""
        alternative = rule.alternatives[0]
        child = alternative.items[0].name
        folded = {source for _, source in item.folds.values()}
        for name, attribute in self.grammar.attributes_of(item.symbol).items():
            if attribute.inherited:
                alternative.equations[f"{child}.{name}"] = ref(name, attribute.type, attribute.defined)
            elif name in folded:
                alternative.equations[name] = ref(f"{child}.{name}", attribute.type, attribute.defined)
            else:
                continue
            rule.attributes[name] = attribute
        alternative.spans = dict.fromkeys(alternative.equations, item.span)

    def _item(self, query: Query, parent: Alternative, item: Item, outer: _Lookup) -> Expr:
        """What all the nodes of an item give, in terms of its parent."""
        is_target = item.name == query.target
        if is_target and not item.repeat:
            return self._element(query, parent, [item], outer)
        if is_target and query.condition is None:
            if query.kind == "sum" and query.term == _ALWAYS:
                return fold(item, "count")
            own = self.grammar.attributes_of(item.symbol).get(query.term.value) if query.term.op == ELEMENT else None
            if own and own.type == query.term.type:
                return fold(item, query.kind, own)
        attribute = self._attribute(query, parent, item, outer)
        if not item.repeat:
            return ref(f"{item.name}.{attribute.name}", attribute.type, attribute.defined)
        if query.kind in ("sum", "list"):
            return fold(item, query.kind, attribute)
        selector = self._attribute(
            replace(query, kind="sum", term=_ALWAYS, name=""), parent, item, outer, is_selector=True
        )
        return fold(item, query.kind, attribute, selector if selector.name else None)

    def _attribute(
        self, query: Query, parent: Alternative, item: Item, outer: _Lookup, is_selector: bool = False
    ) -> Attribute:
        """Gives the item's group an attribute for what each node adds. A selector that is always 1 gets no name."""
        rule = self._rule(query, parent, item)

        def inherited(expr: Expr) -> Expr:
            return self._inherit(parent, item, rule, expr, outer)

        values = [self._alternative(query, each, item, inherited) for each in rule.alternatives]
        if is_selector and all(value == _ALWAYS for value in values):
            return Attribute("", INTEGER, item.span)
        return self._declare(rule, item, query.name or _name(query, item), query.type, values)

    def _alternative(self, query: Query, alternative: Alternative, item: Item, outer: _Lookup) -> Expr:
        if item.name == query.target:
            return self._element(query, alternative, None, outer)
        for each in alternative.items:
            if items_named(self.grammar, each, query.target):
                return self._item(query, alternative, each, outer)
        return _nothing(query)

    def _element(self, query: Query, alternative: Alternative, items: list[Item] | None, outer: _Lookup) -> Expr:
        """What one element gives. It is one of the alternative's items, or else the whole of it."""
        value = query.term
        if query.kind == "list":
            value = apply("list", query.type, value)
        # A selector keeps the other folds from the elements that are not chosen.
        if query.condition and (query.kind in ("sum", "list", "spread") or value.calls_python):
            value = apply("if", query.type, query.condition, value, _nothing(query))
        element = replace(alternative, items=items) if items else alternative

        def read(leaf: Expr) -> Expr:
            if leaf.op == ELEMENT and leaf.value == SPAN:
                return ref(f"{items[0].name}.{SPAN}" if items else SPAN, SPAN_TYPE, True)
            if leaf.op == ELEMENT:
                return self._read(element, leaf)
            return outer(leaf.value) if leaf.op == _OUTER else leaf

        symbols = dict(self._symbols(element))
        if query.condition and specialized(query.condition, read, symbols) == const(False):
            return _nothing(query)
        return specialized(value, read, symbols)

    def _symbols(self, alternative: Alternative) -> Iterator[tuple[str, Symbols]]:
        for item in alternative.items:
            terminal = self.grammar.terminals.get(item.symbol)
            if terminal and terminal.wildcard != "any" and terminal.attributes["symbol"].defined:
                listed = terminal.excluded or (self.grammar.symbols if terminal.wildcard else terminal.symbols)
                if terminal.regex:
                    listed = [symbol for symbol in listed if symbol not in terminal.symbols]
                yield f"{item.name}.symbol", Symbols(listed, bool(terminal.wildcard))

    def _read(self, alternative: Alternative, leaf: Expr) -> Expr:
        """An attribute of an element, from the child that has it."""
        for item in owners(self.grammar, alternative, leaf.value):
            if group := group_of(self.grammar, item):
                rule = self._copy(group)
                values = [self._read(each, leaf) for each in rule.alternatives]
                attribute = self._declare(rule, item, leaf.value, leaf.type, values)
            else:
                attribute = self.grammar.attributes_of(item.symbol)[leaf.value]
            value = ref(f"{item.name}.{attribute.name}", attribute.type, attribute.defined)
            return apply("as", NUMBER, value) if leaf.type == NUMBER != value.type else value
        return undefined(leaf.type)

    def _rule(self, query: Query, parent: Alternative, item: Item) -> Rule:
        if group := group_of(self.grammar, item):
            return self._copy(group)
        name = f"{parent.name}.{item.name}"
        if name not in self.rules:
            child = Item(query.variable, item.symbol, "", item.span)
            text = f"{child.name}:{item.symbol}"
            label = name_from([item.symbol])
            alternative = Alternative(name, label, [child], item.span, text, spellings=(label,), heading=text)
            self.rules[name] = Rule(name, item.span, "", {}, [alternative])
            self.wrapped[name] = item
        return self.rules[name]

    def _copy(self, group: Rule) -> Rule:
        if group.name not in self.rules:
            self.rules[group.name] = rule = replace(group, attributes={}, alternatives=[])
            for each in group.alternatives:
                items = [replace(item, folds={}, selectors={}) for item in each.items]
                copy = replace(each, items=items, equations=dict(each.equations), spans=dict(each.spans))
                rule.alternatives.append(copy)
        return self.rules[group.name]

    def _declare(self, rule: Rule, item: Item, wish: str, type_: Type, values: list[Expr]) -> Attribute:
        """An attribute that has these values in the rule's alternatives. One that is there already serves again."""
        for name, attribute in rule.attributes.items():
            if attribute.type == type_ and [each.equations.get(name) for each in rule.alternatives] == values:
                return attribute
        name = self._free_name(rule, item, wish)
        rule.attributes[name] = Attribute(name, type_, item.span, defined=all(value.defined for value in values))
        for alternative, value in zip(rule.alternatives, values):
            alternative.equations[name] = value
            alternative.spans[name] = alternative.span
        return rule.attributes[name]

    def _inherit(self, parent: Alternative, item: Item, rule: Rule, expr: Expr, outer: _Lookup) -> Expr:
        value = outer(expr)
        inherited = (name for name, attribute in rule.attributes.items() if attribute.inherited)
        name = next((each for each in inherited if parent.equations[f"{item.name}.{each}"] == value), "")
        if not name:
            name = self._free_name(rule, item, name_from(_words(expr) or ["outer"]))
            rule.attributes[name] = Attribute(name, expr.type, item.span, inherited=True, defined=expr.defined)
            parent.equations[f"{item.name}.{name}"] = value
            parent.spans[f"{item.name}.{name}"] = parent.span
        return ref(name, expr.type, expr.defined)

    def _free_name(self, rule: Rule, item: Item, name: str) -> str:
        while name in rule.attributes or name in self.grammar.attributes_of(item.symbol):
            name += "_"
        return name


def _marked(expr: Expr) -> Expr:
    """With each largest part that the element has no bearing on as one leaf, which is then worked out once."""
    is_storable = expr.type.kind not in ("list", "dict") and not expr.calls_python
    if expr.op == "ref" or (is_storable and expr.reads and not reads_element(expr)):
        return Expr(_OUTER, expr.type, value=expr, defined=expr.defined)
    return replace(expr, args=tuple(map(_marked, expr.args)))


def _nothing(query: Query) -> Expr:
    """What an element that is not chosen gives."""
    type_ = query.type
    if type_.varies:
        return apply("list", type_)
    if type_.is_vector:
        return apply("list", type_, *[const(0.0)] * type_.size)
    return const(0.0) if type_ == NUMBER else const(0) if type_.is_numeric or type_ == BOOL else const("")


def _name(query: Query, item: Item) -> str:
    """From what the clauses read, as `amount_if_pay`. It has no numbers, so a new threshold changes one line."""
    term = _words(query.term)
    target = [query.target] * (item.name != query.target)
    condition = _words(query.condition) if query.condition else []
    if not term and query.term.type == INTEGER:
        return name_from(["in", *target, *["if"] * bool(condition), *condition] if target else ["is", *condition])
    return name_from([*target, *(term or ["value"]), *["if"] * bool(condition), *condition])


def _words(expr: Expr) -> list[str]:
    if expr.op == _OUTER:
        return _words(expr.value)
    if expr.op in (ELEMENT, "ref", "given"):
        return [expr.value.removeprefix("let ")]
    if expr.op == "let" or (expr.op == "const" and isinstance(expr.value, str)):
        return [expr.text or expr.value]
    parts = [_words(arg) for arg in expr.args]
    if expr.op == "compare" and parts[0] == ["symbol"] and expr.value[0] in ("==", "in"):
        return parts[1]
    operator = expr.value[0] if expr.op == "compare" else expr.value if expr.op == "python" else expr.op
    word = (
        [] if expr.op in ("as", "if", "list", "tuple", "const", "call", "index") else [_WORDS.get(operator, operator)]
    )
    if len(parts) < 2 or not any(parts):
        return word + parts[0] if any(parts) else []
    return reduce(list.__add__, parts[1:], parts[0] + word)
