"""The semantic rules inlined into the loop of the DFA or the LR parser.

Each symbol has a variable for each attribute that is read, which holds the value of its latest node. Where
a later child could overwrite that before the parent reads it, the engine keeps it: in a variable of the
parent's item, or on a stack.
"""

import ast
import re
import textwrap
from collections.abc import Callable

from attrigram.core.lowering import is_repeat
from attrigram.emit.context import Context
from attrigram.emit.layout import comment, indent, quote, tuple_of
from attrigram.emit.statements import Statements, densities_of, missing, point, with_densities
from attrigram.emit.tables import default_value
from attrigram.model.expressions import Expr
from attrigram.model.grammar import ROOT, SPAN, Alternative, Attribute, Item, Site

_LONGEST_CHAIN = 24
READER = "read_tokens"
_READER_LEGEND = [
    "# Runs the table over one pattern, with the equations inlined, and returns the root's attributes. `total` packs",
    "# every class's log probability into one integer. `checksum` is finite only if the values that were read are.",
]
_ITEMS = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?!\bwhere\b)[^{])*""")
_ASSIGNED = re.compile(r"^( *)(\w+) = ")


def inherits(context: Context) -> bool:
    """Whether an inherited attribute is read. Unless the engine can set it first, the rules run after the parse."""
    rules = context.grammar.rules
    live = [(rules[s].attributes, name) for s, name in context.inlined.attributes if s in rules]
    return any(name in attributes and attributes[name].inherited for attributes, name in live)


class Actions:
    def __init__(self, context: Context) -> None:
        self.context, self.grammar = context, context.grammar
        self.live = context.inlined
        self.spans = any(name == SPAN for _, name in self.live.attributes)
        self.sites: dict[str, list[Site]] = {}
        for site in self.grammar.sites.values():
            self.sites.setdefault(site.owner, []).append(site)
        self.reads_symbol = False
        self.variables: dict[str, None] = {}
        self.lists: dict[Site, str] = {}
        self.names = context.names

    def attributes(self, symbol: str) -> list[str]:
        return self.live.of(symbol) + [SPAN] * self.spans

    def variable(self, owner: str, name: str, wish: str = "") -> str:
        shown = owner.rstrip("?*+").rpartition(".")[2] if is_repeat(owner) else owner
        if not shown.isidentifier():
            shown = owner
        found = self.names(f"{wish or shown} {name}", (owner, name))
        self.variables[found] = None
        return found

    def input(self, name: str) -> str:
        return self.names(name, ("input", name))

    def shift(self, terminal: str) -> list[str]:
        """`+ 0.0` makes a float of an integer. `checksum` raises for a value that is missing or is no number."""
        lines, live = [], self.attributes(terminal)
        attributes = self.grammar.terminals[terminal].attributes
        for name, attribute in attributes.items():
            if name in live:
                lines.append(f"{self.variable(terminal, name)} = {self.token(name, attribute, True)}")
            if attribute.type.kind == "number":
                lines.append(f"checksum += {self.input(name)}{' or 0.0' * attribute.may_be_missing}")
        if self.spans:
            lines += [f"{self.variable(terminal, SPAN)} = position, position + 1", "position += 1"]
        code = self.statements(lambda key: self.variable(terminal, key))
        for site in self.sites.get(terminal, ()):
            values = [
                self.token(name, attributes[name], False) if attributes[name].default else self.variable(terminal, name)
                for name in site.attributes
            ]
            self.weigh(code, site, values)
        return lines + code.lines

    def token(self, name: str, attribute: Attribute, defaults: bool) -> str:
        self.reads_symbol |= name == "symbol"
        text = "symbol" if name == "symbol" else self.input(name)
        value = f"{text} + 0.0" if attribute.type.kind == "number" else text
        if attribute.default and defaults:
            return f"{default_value(self.context, attribute)} if {text} is None else {value}"
        if attribute.may_be_missing or (not attribute.defined and value == text):
            return f"{missing(attribute)} if {text} is None else {value}"
        return value

    def statements(self, attribute: Callable[[str], str]) -> Statements:
        def name(expr: Expr) -> str:
            return self.variable("given", expr.value) if expr.op == "given" else attribute(expr.value)

        return Statements(self.context, name)

    def weigh(self, code: Statements, site: Site, values: list[str]) -> None:
        attributes = [self.grammar.attributes_of(site.owner)[name] for name in site.attributes]
        is_listed = site.owner != ROOT and (site.condition is None or site.condition.defined)
        points = self.lists.setdefault(site, self.names(f"all {site.name}", ("points", site))) if is_listed else ""
        code.weigh(site, point(list(zip(attributes, values))), site.condition, points)

    def give(self, alternative: Alternative, index: int, kept: Callable[[int], bool]) -> list[str]:
        """Sets the inherited attributes of a child that is about to begin."""
        item = alternative.items[index]
        code = self.statements(lambda key: self.source(alternative, key, kept) or self.variable(alternative.rule, key))
        for name in self.live.of(item.symbol):
            if (alternative.name, target := f"{item.name}.{name}") in self.live.equations:
                code.assign(self.variable(item.symbol, name), alternative.equations[target])
        return code.lines

    def source(self, alternative: Alternative, key: str, kept: Callable[[int], bool]) -> str | None:
        """The variable of a child's attribute; None for a key of the node itself."""
        for i, item in enumerate(alternative.items):
            if (name := key.removeprefix(f"{item.name}.")) != key:
                return self.slot(alternative, item, name) if kept(i) else self.variable(item.symbol, name)
        return None

    def reduce(self, alternative: Alternative, kept: Callable[[int], bool]) -> list[str]:
        """`kept` says which children are in variables of their own, named by `slot`."""
        rule, items = alternative.rule, {item.name: (i, item) for i, item in enumerate(alternative.items)}
        equations = {t: e for t, e in alternative.equations.items() if (alternative.name, t) in self.live.equations}
        equations = {t: e for t, e in equations.items() if not self.source(alternative, t, lambda _: False)}
        # A result goes to a temporary while an equation has still to read the same variable from a child.
        shared = {item.name for i, item in items.values() if item.symbol == rule and not kept(i)}
        order = list(equations)
        delayed = {
            key.partition(".")[2]
            for turn, expr in enumerate(equations.values())
            for key in expr.reads
            if key.partition(".")[0] in shared and key.partition(".")[2] in order[:turn]
        }

        def name(key: str) -> str:
            if found := self.source(alternative, key, kept):
                return found
            if key in delayed or key.startswith("let ") or (key == SPAN and shared):
                return self.variable(alternative.name, key.removeprefix("let "), wish="new")
            return self.variable(rule, key)

        code = self.statements(name)
        if self.spans:
            start = f"{name(f'{alternative.items[0].name}.{SPAN}')}[0]" if items else "position"
            code.lines.append(f"{name(SPAN)} = {start}, position")
        for target, expr in equations.items():
            if target.startswith("where "):
                code.guard(expr)
            else:
                code.assign(name(target), expr)
        for site in self.sites.get(rule, ()):
            self.weigh(code, site, [name(key) for key in site.attributes])
        moved = sorted(delayed) + [SPAN] * (self.spans and bool(shared))
        lines = code.lines + [f"{self.variable(rule, key)} = {name(key)}" for key in moved]
        # The table of rules has the whole text. A number in it would be one more line to change.
        title = comment(f"{rule} -> {''.join(_ITEMS.findall(alternative.text)[:1]).rstrip()}")
        return [title, *lines] if lines and not is_repeat(rule) else lines

    def slot(self, alternative: Alternative, item: Item, name: str) -> str:
        return self.variable(
            f"{alternative.name}.{item.name}", name, wish=item.name if item.name.isidentifier() else item.symbol
        )

    def read_from(self, alternative: Alternative, index: int) -> list[str]:
        """The attributes that an alternative reads from one child."""
        item, live = alternative.items[index], self.live.equations
        keys = {key for t, expr in alternative.equations.items() if (alternative.name, t) in live for key in expr.reads}
        names = self.attributes(item.symbol)
        return [name for name in names if f"{item.name}.{name}" in keys or (name == SPAN and index == 0)]

    def ending(self) -> list[str]:
        grammar, start = self.grammar, self.grammar.start.name
        givens = grammar.givens
        code = self.statements(lambda key: self.variable("given" if key in givens else start, key))
        for site in self.sites.get(ROOT, ()):
            values = [
                self.token(name, givens[name], False) if name in givens else self.variable(start, name)
                for name in site.attributes
            ]
            self.weigh(code, site, values)
        lines = [f"runtime.weigh_all(scores, {densities_of(site)}, {points})" for site, points in self.lists.items()]
        return [
            *lines,
            *code.lines,
            f"return {tuple_of(self.variable(start, name) for name in grammar.start.attributes)}",
        ]

    def function(self, parameters: list[str], before: list[str], loop: Callable[[str, str], list[str]]) -> list[str]:
        """`read_tokens`. `loop` gets the loop variables and the sequences that follow the engine's own."""
        grammar, ending = self.grammar, self.ending()
        columns = [self.input(name) for name in grammar.columns]
        sequences = ["symbols"] * self.reads_symbol + [f"values[{quote(name)}]" for name in grammar.columns]
        body = loop(
            "".join(f", {name}" for name in ["symbol"] * self.reads_symbol + columns),
            "".join(f", {s}" for s in sequences),
        )
        setup = ["# `+ 0.0` raises TypeError for a given that is missing or no number."] * bool(grammar.givens)
        for name, attribute in grammar.givens.items():
            setup.append(f"{self.input(name)} = values[{quote(name)}]")
            setup.append(f"{self.variable('given', name)} = {self.token(name, attribute, True)}")
        setup += [f"{points}: list[Any] = []" for points in self.lists.values()] + ["position = 0"] * self.spans
        signature = ", ".join(["scores: list[float]", *parameters, "symbols: Any", "values: dict[str, Any]"])
        lines = [*setup, "checksum = 0.0", *before, *body, "finish(scores, total, checksum)", *ending]
        names = [node for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        lines = [
            _ASSIGNED.sub(lambda m: m[0] if m[2] in read or m[2] not in self.variables else f"{m[1]}_ = ", x)
            for x in lines
        ]
        # Which path sets a variable before it is read is in the table, where a type checker does not look.
        declared = textwrap.wrap(" ".join(f"{name}=" for name in sorted(read.intersection(self.variables))), 80)
        statements = [f"{line.replace('=', ' =')} runtime.UNSET" for line in declared] + lines
        return with_densities([*_READER_LEGEND, f"def {READER}({signature}) -> Any:", *indent(statements), ""])


def dispatch(actions: dict[str, list[str]]) -> list[str]:
    """Runs the code of `action`. The actions come in order of how often they are expected; many are bisected."""
    if len(actions) > _LONGEST_CHAIN:
        middle = sorted(actions)[len(actions) // 2]
        halves = [dispatch({k: v for k, v in actions.items() if (k < middle) == lower}) for lower in (True, False)]
        return [f"if action < {quote(middle)}:", *indent(halves[0]), f"el{halves[1][0]}", *halves[1][1:]]
    lines: list[str] = []
    for name, code in actions.items():
        lines += [f"{'elif' if lines else 'if'} action == {quote(name)}:", *indent(code)]
    return lines
