"""Straight-line code for each string of a small finite language."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from attrigram.automata.finite import Derivation
from attrigram.automata.plan import Plan
from attrigram.emit.context import Context
from attrigram.emit.layout import block, indent, literal, quote, tuple_of
from attrigram.emit.printers import NotColumnar, can_raise
from attrigram.emit.statements import Statements, missing, point, with_densities
from attrigram.emit.tables import default_value
from attrigram.model.constants import NoValue, evaluate
from attrigram.model.expressions import Expr, apply, const
from attrigram.model.grammar import ROOT, SPAN, Attribute, Site
from attrigram.model.semantics import SPAN_TYPE

_LARGEST_INLINED = 16


def finite_code(context: Context, plan: Plan) -> list[str]:
    parameters = "scores: list[Any], values: dict[str, Any]"
    functions: list[str] = []
    rows = []
    if not _only_probabilities_rule_out(context) or not all(derivation.symbols for derivation in plan.tables):
        context.flags.add("_FACTORS")
    for derivation in plan.tables:
        separator = "" if all(len(symbol) == 1 for symbol in derivation.symbols) else " "
        names = [context.names(f"read {separator.join(derivation.symbols)}"[:60], derivation)]
        bodies = [_Straight(context, derivation, False).lines()]
        try:
            bodies.append(_Straight(context, derivation, True).lines())
        except NotColumnar:
            names.append("None")
            context.flags.add("_FACTORS")
        if len(bodies) > 1 and bodies[1] != bodies[0]:
            names.append(context.names(f"{names[0]} columns"))
            bodies[1][:0] = ["import numpy as np", ""] * any("np." in line for line in bodies[1])
        for name, body in zip(names, dict.fromkeys(map(tuple, bodies))):
            functions += [f"def {name}({parameters}) -> Any:", *indent(body), ""]
        steps = quote(" ".join(derivation.steps))
        is_plain = not separator and not any(map(str.isspace, derivation.symbols))
        key = quote("".join(derivation.symbols)) if is_plain else literal(derivation.symbols)
        rows.append(f"{key}: {tuple_of([steps, *names])},")
    return [
        *with_densities(functions),
        *block("return _Finite(grammar, {", rows, "})"),
    ]


def _only_probabilities_rule_out(context: Context) -> bool:
    """With sums of values that every token has, scored by normals, a module needs no code to find another cause."""
    expressions = [expr for alternative in context.grammar.alternatives for expr in alternative.equations.values()]
    attributes = [
        attribute for terminal in context.grammar.terminals.values() for attribute in terminal.attributes.values()
    ]
    is_total = not any(map(can_raise, expressions)) and all(attribute.defined for attribute in attributes)
    return is_total and context.flags <= {"_MIXTURES", "_HIDDEN"} and context.families <= {"normal", "normal_pair"}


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
            return f"_or_default({text}, {default_value(self.context, attribute)})"
        return text if attribute.defined and not attribute.default else f"_or_default({text}, {missing(attribute)})"

    def run(self) -> None:
        grammar, code = self.grammar, self.code
        sites = grammar.sites.values()
        for node in self.nodes:
            alternative = node.derivation.alternative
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
        if args and (found.type.is_numeric or found.type.is_discrete) and not expr.is_constant and found.is_constant:
            try:
                return const(evaluate(found, {}))
            except NoValue:
                pass
        return found

    def value(self, node: _Node, key: str, defaults: bool = True) -> Expr:
        alternative = node.derivation.alternative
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
