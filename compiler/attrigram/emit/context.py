"""What the parts of one grammar's code share: names, comments, printers and feature flags."""

import re
from collections.abc import Callable
from functools import cached_property

from attrigram.automata.plan import Plan
from attrigram.core.grouping import group_equations
from attrigram.core.liveness import Liveness, scored_rules
from attrigram.diagnostics import Span, printable
from attrigram.emit.layout import WIDTH, Names
from attrigram.emit.printers import ScalarPrinter
from attrigram.emit.runtime_source import exported_names
from attrigram.model.expressions import Expr
from attrigram.model.grammar import Constant
from attrigram.syntax.comments import Comments, Remarks

BUILDER_NAMES = (
    *("grammar", "classes", "shared", "table", "automaton", "on", "read_tokens", "scores", "total", "checksum"),
    *("symbol", "symbols", "weight", "weights", "at", "applies", "action", "state", "states", "view", "views"),
    *("values", "position", "stack", "step", "strings", "cut", "below", "goal"),
)
"""The variables of the function that makes an engine, and of those inside it."""
_EVERYWHERE = ("math", "json", "runtime", "Any", "Sequence", "SYMBOLS", "zip_longest")
_DIRECTIVE = re.compile(r"(^|#)(\s*)(type:|mypy:|ruff:|noqa|fmt:|isort:|pragma|pylint:|pyright:|=== )", re.IGNORECASE)
_DEEPEST_MARGIN = 16


class Context:
    """`module_names` are those at the top level, which all grammars of a model share."""

    def __init__(
        self, plan: Plan, module_names: Names, decide: str, has_streams: bool, has_listed_symbols: bool
    ) -> None:
        grammar = plan.grammar
        self.grammar = grammar
        self.decide = decide
        self.has_streams = has_streams
        self.has_listed_symbols = has_listed_symbols
        """Whether the model has more symbols than this grammar's terminals show."""
        self.module_names = module_names
        self.comments = Comments(grammar.statements)
        self.constants = {name: self.top_level(name, "let") for name in grammar.constants}
        self.python = self.top_level("PYTHON", "python") if self.python_functions else ""
        self.used_constants: set[str] = set()
        self.groups = group_equations(grammar, scores_on_demand=plan.engine == "forest" and not grammar.best)
        self.scored_rules = scored_rules(grammar)
        self.flags: set[str] = set()
        self.needs_numpy = grammar.input is not None or bool(grammar.measured)
        self.equations_on_columns: set[tuple[str, str]] = set()
        """(alternative, target) for those that also run on NumPy columns."""
        self.has_conditions_on_columns = False
        self.scalar = ScalarPrinter(self.naming(lambda expr: str(expr.value)))

    def top_level(self, wish: str, kind: str) -> str:
        """One that is taken, as by another grammar of the model, begins with this grammar's name."""
        key = self.grammar.name, kind, wish
        is_taken = self.module_names.spelled(wish) in self.module_names.taken
        return self.module_names(f"{self.grammar.name} {wish}" if is_taken else wish, key)

    def local_names(self) -> Names:
        """For a function at the top level."""
        return Names([*_EVERYWHERE, *exported_names(), *self.constants.values(), self.python])

    @cached_property
    def names(self) -> Names:
        """For the function that makes the engine. By then the top level has all its names."""
        return Names([*self.local_names().taken, *BUILDER_NAMES, *self.module_names.given.values()])

    @cached_property
    def inlined(self) -> Liveness:
        """What an engine that runs the rules in its loop has to compute."""
        return Liveness(self.grammar, reported=True, groups=self.groups)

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
            return self.python if expr.op == "python" else value(expr)

        return name

    def constant(self, constant: Constant) -> str:
        return self.scalar(constant.expr)

    def remarks(self, span: Span) -> list[str]:
        """The author's comments on what stands at a span, as lines. Each is given once."""
        return comment_lines(self.comments.take(span))

    def remarked(self, span: Span | None, lines: list[str]) -> list[str]:
        """Some code with those comments, where the author put them if there is room."""
        remarks = self.comments.take(span) if span else Remarks()
        if len(remarks.beside) == 1:
            first = f"{lines[0]}  {_comment(remarks.beside[0])}"
            if len(first) <= WIDTH - _DEEPEST_MARGIN and "'''" not in lines[0]:
                return [*map(_comment, remarks.above), first, *lines[1:]]
        return [*comment_lines(remarks), *lines]


def comment_lines(remarks: Remarks) -> list[str]:
    return [_comment(text) for text in (*remarks.above, *remarks.beside)]


def _comment(text: str) -> str:
    """One that a linter or a type checker would take for an order to it is quoted."""
    text = _DIRECTIVE.sub(r"\1\2`\3`", text)
    return "#" + printable(text.replace("\t", " ")).rstrip()
