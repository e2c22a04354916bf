"""Straight-line code for each string of a small finite language."""

from collections import Counter
from dataclasses import dataclass, field, replace

from attrigram.automata.finite import Derivation
from attrigram.automata.plan import Plan
from attrigram.emit.context import Context
from attrigram.emit.formulas import Formulas
from attrigram.emit.layout import block, indent, literal, quote, tuple_of
from attrigram.emit.printers import NotColumnar, can_raise
from attrigram.emit.statements import Statements, densities_of, missing, point, with_densities
from attrigram.emit.tables import default_value
from attrigram.model.constants import NoValue, evaluate
from attrigram.model.expressions import SPAN_TYPE, Expr, apply, const
from attrigram.model.grammar import ROOT, SPAN, Attribute, Site
from attrigram_templates.runtime.core.steps import is_guard

_LARGEST_INLINED = 16
_LEGEND = "# The equations, written out for each string. An argument lists one attribute of the tokens that have it."


def finite_code(context: Context, plan: Plan, formulas: Formulas) -> list[str]:
    """A row for each string. Strings with the same code share a function, so a new one often adds only its row."""
    grammar = context.grammar
    inputs = [context.names(name, ("input", name)) for name in (*grammar.columns, *grammar.givens)]
    signature = ", ".join(["scores: list[Any]", *(f"{name}: Any" for name in inputs)])
    names: dict[tuple[str, ...], str] = {}
    functions: list[str] = []
    joined: dict[str, str] = {}
    rows = []
    for derivation in plan.tables:
        choices = _choices(context, derivation)
        calls = []
        for body, suffix in zip(_bodies(context, derivation, joined), ("", " columns")):
            if body and body not in names:
                names[body] = context.names(f"read {_title(context, derivation, choices)}{suffix}", body)
                functions += [f"def {names[body]}({signature}) -> Any:", *indent(body), ""]
            calls.append(names.get(body, "None"))
        rows.append(f"{_key(derivation)}: ({', '.join([quote(' '.join(choices)), *calls])}),")
    opening = "strings: runtime.Strings = {  # (the choices in its derivation, its code, that for columns if another)"
    return [
        *with_densities([_LEGEND, *functions], [f"{name} = {code}" for name, code in joined.items()]),
        *block(opening, rows, "}"),
        "return runtime.Finite(grammar, strings)",
    ]


def _choices(context: Context, derivation: Derivation) -> list[str]:
    """Its alternatives in prefix order, for the rules that have more than one."""
    alternative = derivation.alternative
    is_choice = alternative is not None and len(context.grammar.rules[alternative.rule].alternatives) > 1
    return [derivation.name] * is_choice + [name for child in derivation.children for name in _choices(context, child)]


def _title(context: Context, derivation: Derivation, choices: list[str]) -> str:
    """The root's alternative, and where that does not tell the string from an earlier one, its other choices."""
    if context.names.spelled(f"read {derivation.name}") not in context.names.taken:
        return derivation.name
    return " ".join([derivation.name, *(name.rpartition(".")[2] for name in choices if name != derivation.name)])[:70]


def _bodies(context: Context, derivation: Derivation, joined: dict[str, str]) -> list[tuple[str, ...]]:
    """The code for one pattern; then that for columns if it differs, which is empty if there is none."""
    scalar = _Straight(context, derivation, joined, False).lines()
    try:
        columns = _Straight(context, derivation, joined, True).lines()
    except NotColumnar:
        return [scalar, ()]
    return [scalar] if columns == scalar else [scalar, columns]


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

    def __init__(self, context: Context, derivation: Derivation, joined: dict[str, str], columns: bool) -> None:
        self.joined = joined
        """By name, the lists that hold the densities of several sites."""
        self.context = context
        self.grammar = context.grammar
        self.columns = columns
        self.nodes: list[_Node] = []
        self.root = self.place(_Node(derivation, 0, ""))
        self.uses = Counter[tuple[_Node, str]]()

    def place(self, node: _Node) -> _Node:
        start = node.start
        alternative = node.derivation.alternative
        for item, child in zip(alternative.items if alternative else (), node.derivation.children):
            step = item.symbol if item.name.isdigit() else item.name
            node.children[item.name] = self.place(_Node(child, start, f"{node.path} {step}", node, item.name))
            start += len(child.symbols)
        self.nodes.append(node)
        return node

    def lines(self) -> tuple[str, ...]:
        """The first pass counts the uses of each value."""
        for self.counting in True, False:
            self.names = self.context.names.inner()
            self.values: dict[tuple[_Node, str], Expr] = {}
            self.code = Statements(self.context, self.name, self.columns)
            self.run()
        return tuple(self.code.lines)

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
        grammar = self.grammar
        code = self.code
        sites = grammar.sites.values()
        for node in self.nodes:
            alternative = node.derivation.alternative
            for target, expr in alternative.equations.items() if alternative else ():
                if is_guard(target):
                    code.guard(self.substitute(node, expr))
                elif expr.calls_python:
                    self.value(node, target)
                    self.uses[node, target] -= self.counting  # it runs, since it may raise, but nothing reads it here
            owner = alternative.rule if alternative else node.derivation.name
            self.weigh(node, [site for site in sites if site.owner == owner])
        values = [code.print(self.value(self.root, name)) for name in grammar.start.attributes]
        self.weigh(self.root, [site for site in sites if site.owner == ROOT])
        code.lines.append(f"return {', '.join(values) if len(values) > 1 else tuple_of(values)}")

    def weigh(self, node: _Node, sites: list[Site]) -> None:
        """Sites that are sure to score the same values do so in one call."""
        sure: dict[str, list[Site]] = {}
        for site in sites:
            condition = site.condition and self.substitute(node, site.condition)
            if condition and condition.op != "const":
                self.code.weigh(site, self.point(node, site), condition)
            elif not condition or condition.value:
                sure.setdefault(self.point(node, site), []).append(site)
        for scored, alike in sure.items():
            if len(alike) == 1 or "HAS_NORMAL_BANKS" in self.context.flags:
                for site in alike:
                    self.code.weigh(site, scored, None)
                continue
            name = self.context.names(f"on {alike[-1].name}"[:60], tuple(alike))
            self.joined[name] = f"[{', '.join(f'*{densities_of(site)}' for site in alike)}]"
            self.code.lines.append(f"runtime.weigh(scores, {name}, {scored})")

    def point(self, node: _Node, site: Site) -> str:
        attributes = self.grammar.attributes_of(site.owner)
        values = []
        for name in site.attributes:
            is_given = site.owner == ROOT and name in self.grammar.givens
            text = self.given(name, False) if is_given else self.code.print(self.value(node, name, defaults=False))
            values.append((attributes[name], text))
        return point(values)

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
                name = name if self.counting or self.uses[node, key] else "_"
                self.code.assign(name, expr, declares=name != "_")
                expr = Expr("ref", expr.type, value=name, defined=expr.defined)
            self.values[node, key] = expr
        if self.counting and alternative.equations[key].op == "ref" and self.uses[node, key] > 1:
            self.substitute(node, alternative.equations[key])  # a copy's uses are its source's
        return self.values[node, key]

    def token(self, node: _Node, name: str, defaults: bool) -> Expr:
        if name == "symbol":
            return const(node.derivation.symbols[0])
        attribute = self.grammar.terminals[node.derivation.name].attributes[name]
        leaves = [each for each in self.nodes if each.derivation.alternative is None]
        having = [each for each in leaves if name in self.grammar.terminals[each.derivation.name].attributes]
        text = self.input(f"{self.context.names(name, ('input', name))}[{having.index(node)}]", attribute, defaults)
        return Expr("ref", attribute.type, value=text, defined=attribute.defined)
