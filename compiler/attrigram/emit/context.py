"""What the parts of one grammar's code share: names, printers and feature flags."""

from collections.abc import Callable
from functools import cached_property

from attrigram.core.liveness import Liveness, scored_rules
from attrigram.emit import packing
from attrigram.emit.layout import Names, quote
from attrigram.emit.printers import ColumnPrinter, NotColumnar, ScalarPrinter, can_raise
from attrigram.emit.runtime_source import exported_names
from attrigram.model.expressions import Expr
from attrigram.model.grammar import Constant, Grammar

_FIXED_NAMES = (
    "math",
    "runtime",
    "automaton",
    "SYMBOLS",
    "v",
    "e0",
    "e1",
    "e2",
    "Any",
    "grammar",
    "classes",
    "general",
    "python",
    "table",
)
_FIXED_LOCALS = ("scores", "total", "action", "state", "states", "weight", "view", "views", "symbol", "symbols")
_MORE_LOCALS = (
    "position",
    "on",
    "finish",
    "checksum",
    "values",
    "stack",
    "cut",
    "below",
    "goal",
    "read_tokens",
    "step",
    "applies",
    "column_forms",
    "zip_longest",
    "partial",
)


class Context:
    def __init__(self, grammar: Grammar, decide: str, has_streams: bool = False) -> None:
        self.grammar, self.decide = grammar, decide
        self.has_streams = has_streams
        self.names = Names([*_FIXED_NAMES, *_FIXED_LOCALS, *_MORE_LOCALS, *exported_names()])
        self.constants = {name: self.names(name, ("let", name)) for name in grammar.constants}
        self.used_constants: set[str] = set()
        self.scored_rules = scored_rules(grammar)
        self.flags: set[str] = set()
        self.needs_numpy = grammar.input is not None or bool(grammar.measured)
        self.measured: list[str] = []
        self.column_forms: dict[tuple[str, str], str] = {}
        self.scalar = ScalarPrinter(self.naming(_from_node))
        self.column = ColumnPrinter(self.naming(_from_node))

    @cached_property
    def inlined(self) -> Liveness:
        """What an engine that runs the rules in its loop has to compute."""
        return Liveness(self.grammar, reported=True)

    @cached_property
    def python_functions(self) -> list[str]:
        """Those of the author's functions that are called."""
        expressions = [expr for alternative in self.grammar.alternatives for expr in alternative.equations.values()]
        expressions += self.grammar.rejections.values()
        return sorted({part.value for expr in expressions for part in expr.walk() if part.op == "python"})

    def naming(self, value: Callable[[Expr], str]) -> Callable[[Expr], str]:
        """Completes a way to name attributes and givens with the names of constants and of the author's Python."""

        def name(expr: Expr) -> str:
            if expr.op == "let":
                self.used_constants.add(expr.text)
                return self.constants[expr.text]
            return "python" if expr.op == "python" else value(expr)

        return name

    def constant(self, constant: Constant) -> str:
        return self.scalar(constant.expr)

    def function(self, expr: Expr) -> str:
        text = f"lambda v: {self.scalar(expr)}"
        return f"runtime.vector_rule({expr.type.size}, {text})" if expr.type.is_vector and can_raise(expr) else text

    def on_columns(self, key: tuple[str, str], expr: Expr) -> None:
        """Notes that an expression also runs on columns, where its form may differ."""
        try:
            text = self.column(expr)
        except NotColumnar:
            self.column_forms[key] = "None"
        else:
            if text != self.scalar(expr):
                self.column_forms[key] = f"lambda v: {text}"

    def take_constants(self) -> list[str]:
        """The definitions of the constants that were printed since the last call."""
        lines: list[str] = []
        for name, constant in reversed(self.grammar.constants.items()):
            if name in self.used_constants:
                lines[:0] = self._definition(f"{self.constants[name]}: Any = ", constant)
        self.used_constants.clear()
        return lines

    def _definition(self, opening: str, constant: Constant) -> list[str]:
        if constant.expr.op == "numbers" and packing.count(constant.value) > packing.MANY:
            return packing.string(f"{opening}runtime.unpacked(", packing.packed(constant.value), ")")
        return [opening + self.constant(constant)]


def _from_node(expr: Expr) -> str:
    return f"v[{quote(expr.value if expr.op == 'ref' else f'given {expr.value}')}]"
