"""Straight-line code for each string of a small finite language."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from attrigram.automata.finite import Derivation
from attrigram.automata.plan import Plan
from attrigram.emit.context import Context
from attrigram.emit.layout import Names, block, indent, literal, quote, tuple_of
from attrigram.emit.printers import NotColumnar, can_raise
from attrigram.emit.sharing import Body, shared, split_numbers
from attrigram.emit.statements import Statements, missing, point, with_densities
from attrigram.emit.tables import default_value
from attrigram.model.constants import NoValue, evaluate
from attrigram.model.expressions import NUMBER, Expr, apply, const
from attrigram.model.grammar import ROOT, SPAN, Alternative, Attribute, Site
from attrigram.model.semantics import SPAN_TYPE

_LARGEST_INLINED = 16


def finite_code(context: Context, plan: Plan) -> list[str]:
    """A row for each string, in the order in which the runtime lists the derivations.

    Strings whose code differs only in positions and numbers share a function, so a new one often adds only its row.
    """
    expressions = (expr for alternative in context.grammar.alternatives for expr in alternative.equations.values())
    named = {part.text for expr in expressions for part in expr.walk() if _is_named(part)}
    groups: dict[tuple[str, tuple[Body | None, ...]], dict[Derivation, list[list[str]]]] = {}
    for derivation in plan.tables:
        forms = [(None, []) if body is None else split_numbers(body, named) for body in _bodies(context, derivation)]
        group = groups.setdefault((derivation.name, tuple(body for body, _ in forms)), {})
        group[derivation] = [numbers for _, numbers in forms]
    functions: list[str] = []
    readers: dict[Derivation, list[str]] = {derivation: [] for derivation in plan.tables}
    titles: set[str] = set()
    for (alternative, bodies), members in groups.items():
        title = f"{alternative} {_spelled(next(iter(members)))}"[:60] if alternative in titles else alternative
        titles.add(alternative)
        for i, body in enumerate(bodies):
            calls = ["None"] * len(members)
            if body is not None:
                name = context.names(f"read {title}{' columns' * i}", (alternative, bodies, i))
                taken = Names([*context.names.taken, *re.findall(r"\w+", " ".join(body))])
                lines, parameters, arguments = shared(body, [numbers[i] for numbers in members.values()], taken)
                signature = (
                    "".join(f"{each}: Any, " for each in parameters) + "scores: list[Any], values: dict[str, Any]"
                )
                functions += [f"def {name}({signature}) -> Any:", *indent(lines)]
                calls = [f"partial({', '.join([name, *each])})" if each else name for each in arguments]
            for derivation, call in zip(members, calls):
                readers[derivation].append(call)
    rows = [f"{_key(derivation)}: [{', '.join(calls)}]," for derivation, calls in readers.items()]
    opening = "return runtime.Finite(grammar, {  # the code for each string; a second entry is for NumPy columns"
    return [*with_densities(functions), "", *block(opening, rows, "})")]


def _bodies(context: Context, derivation: Derivation) -> list[list[str] | None]:
    """The code for one pattern; then that for columns if it differs, or None if there is none."""
    scalar = _Straight(context, derivation, False).lines()
    try:
        columns = _Straight(context, derivation, True).lines()
    except NotColumnar:
        return [scalar, None]
    return [scalar] if columns == scalar else [scalar, columns]


def _is_named(expr: Expr) -> bool:
    return expr.op == "const" and expr.text.isidentifier()


def _spelled(derivation: Derivation) -> str:
    return ("" if all(len(symbol) == 1 for symbol in derivation.symbols) else " ").join(derivation.symbols)


def _key(derivation: Derivation) -> str:
    is_plain = all(len(symbol) == 1 and not symbol.isspace() for symbol in derivation.symbols)
    return quote("".join(derivation.symbols)) if is_plain else literal(derivation.symbols)


@dataclass(eq=False)
class _Node:
    derivation: Derivation
    start: int
    path: str
    parent: "_Node | None" = None
    name: str = ""
    children: dict[str, "_Node"] = field(default_factory=dict)


class _Straight:
    """Evaluates a derivation symbolically. A value gets a variable if it is used twice, is large, or can raise."""

    def __init__(self, context: Context, derivation: Derivation, columns: bool) -> None:
        self.context, self.grammar, self.columns = context, context.grammar, columns
        self.alternatives = {alternative.name: alternative for alternative in self.grammar.alternatives}
        """The context's, in which some numbers have names."""
        self.nodes: list[_Node] = []
        self.root = self.place(_Node(derivation, 0, ""))
        self.uses = Counter[tuple[_Node, str]]()

    def place(self, node: _Node) -> _Node:
        start, alternative = node.start, node.derivation.alternative
        for item, child in zip(alternative.items if alternative else (), node.derivation.children):
            node.children[item.name] = self.place(_Node(child, start, f"{node.path} {item.name}", node, item.name))
            start += len(child.symbols)
        self.nodes.append(node)
        return node

    def alternative(self, node: _Node) -> Alternative | None:
        return node.derivation.alternative and self.alternatives[node.derivation.name]

    def lines(self) -> list[str]:
        for self.counting in True, False:
            for name in (*self.grammar.columns, *self.grammar.givens):
                self.context.names(name, ("input", name))
            self.names = self.context.names.inner()
            self.values: dict[tuple[_Node, str], Expr] = {}
            self.code = Statements(self.context, self.name, self.columns)
            self.run()
        inputs = {
            self.context.names(name, ("input", name)): name for name in (*self.grammar.columns, *self.grammar.givens)
        }
        used = [variable for variable in inputs if any(re.search(rf"\b{variable}\b", line) for line in self.code.lines)]
        return [f"{variable} = values[{quote(inputs[variable])}]" for variable in used] + self.code.lines

    def name(self, expr: Expr) -> str:
        return self.given(expr.value, True) if expr.op == "given" else expr.value

    def given(self, name: str, defaults: bool) -> str:
        return self.input(self.context.names(name, ("input", name)), self.grammar.givens[name], defaults)

    def input(self, text: str, attribute: Attribute, defaults: bool) -> str:
        if attribute.default and defaults:
            return f"runtime.or_default({text}, {default_value(self.context, attribute)})"
        return (
            text if attribute.defined and not attribute.default else f"runtime.or_default({text}, {missing(attribute)})"
        )

    def run(self) -> None:
        grammar, code = self.grammar, self.code
        sites = grammar.sites.values()
        for node in self.nodes:
            alternative = self.alternative(node)
            for target, expr in alternative.equations.items() if alternative else ():
                if target.startswith("where "):
                    code.guard(self.substitute(node, expr))
                elif expr.calls_python:
                    self.value(node, target)
            for site in sites:
                if site.owner == (alternative.rule if alternative else node.derivation.name):
                    self.weigh(node, site)
        values = [code.print(self.value(self.root, name)) for name in grammar.start.attributes]
        for site in sites:
            if site.owner == ROOT:
                self.weigh(self.root, site)
        code.lines.append(f"return {', '.join(values) if len(values) > 1 else tuple_of(values)}")

    def weigh(self, node: _Node, site: Site) -> None:
        condition = site.condition and self.substitute(node, site.condition)
        if condition and condition.op == "const":
            if not condition.value:
                return
            condition = None
        attributes = self.grammar.attributes_of(site.owner)
        values = []
        for name in site.attributes:
            if site.owner == ROOT and name in self.grammar.givens:
                values.append(self.given(name, False))
            else:
                values.append(self.code.print(self.value(node, name, defaults=False)))
        self.code.weigh(
            site, point([(attributes[name], text) for name, text in zip(site.attributes, values)]), condition
        )

    def substitute(self, node: _Node, expr: Expr) -> Expr:
        if expr.op == "ref":
            return self.value(node, expr.value)
        args = tuple(self.substitute(node, arg) for arg in expr.args)
        found = replace(expr, args=args)
        if found.type == NUMBER and any(map(_is_named, found.walk())):
            return found  # its value would be another copy to change
        if args and (found.type.is_numeric or found.type.is_discrete) and not expr.is_constant and found.is_constant:
            try:
                return const(evaluate(found, {}))
            except NoValue:
                pass
        return found

    def value(self, node: _Node, key: str, defaults: bool = True) -> Expr:
        alternative = self.alternative(node)
        if key == SPAN:
            return apply("tuple", SPAN_TYPE, const(node.start), const(node.start + len(node.derivation.symbols)))
        if alternative is None:
            return self.token(node, key, defaults)
        if key not in alternative.equations:
            child, dot, attribute = key.partition(".")
            if dot:
                return self.value(node.children[child], attribute)
            if node.parent:
                return self.value(node.parent, f"{node.name}.{key}")
            return Expr("given", self.grammar.givens[key].type, value=key, defined=self.grammar.givens[key].defined)
        self.uses[node, key] += self.counting
        if (node, key) not in self.values:
            expr = self.substitute(node, alternative.equations[key])
            is_small = self.uses[node, key] == 1 and sum(1 for _ in expr.walk()) <= _LARGEST_INLINED
            if expr.args and (self.counting or not is_small or can_raise(expr) or node is self.root):
                name = self.names(f"{node.path} {key.removeprefix('let ')}".strip(), (node, key))
                self.code.assign(name, expr)
                expr = Expr("ref", expr.type, value=name, defined=expr.defined)
            self.values[node, key] = expr
        if self.counting and alternative.equations[key].op == "ref" and self.uses[node, key] > 1:
            self.substitute(node, alternative.equations[key])  # a copy's uses are its source's
        return self.values[node, key]

    def token(self, node: _Node, name: str, defaults: bool) -> Expr:
        if name == "symbol":
            return const(node.derivation.symbols[0])
        attribute = self.grammar.terminals[node.derivation.name].attributes[name]
        text = self.input(f"{self.context.names(name, ('input', name))}[{node.start}]", attribute, defaults)
        return Expr("ref", attribute.type, value=text, defined=attribute.defined)
