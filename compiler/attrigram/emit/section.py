"""One grammar's part of a module."""

from attrigram.automata.plan import Plan
from attrigram.emit import tables
from attrigram.emit.context import Context
from attrigram.emit.engines import ENGINE_CODE
from attrigram.emit.languages import language_code
from attrigram.emit.layout import Names, block, heading, indent, literal, quote, wrap
from attrigram.emit.measures import measures_code
from attrigram.emit.statistics import classes_code

_PARTS = ("_grammar", "_classes", "_python")
_PYTHON = "The Python blocks of the grammar {}, as its author wrote them."
_STATISTICS = """The numbers of the grammar {}, by class. `rule R` has the probability of each alternative, and
    `repeat R` that of one more element. A density is a list of components: (weight, family, parameters)."""
_STRUCTURE = """The rules of the grammar {}, and its engine. A terminal is (the symbols that it matches, the default of
    each attribute), with None for one that is required. In an equation, `v["x.a"]` is the attribute a of child x."""


class Section:
    """`code` has a function for the statistics, and one that makes an engine from them. `part` names both.

    `python` holds the author's Python, which nothing may rewrite.
    """

    def __init__(self, context: Context, plan: Plan, names: Names) -> None:
        grammar = context.grammar
        build, statistics, python = (names(f"{grammar.name}{part}") for part in _PARTS)
        context.flags |= tables.features(grammar)
        automaton, facts = language_code(context, plan) if context.has_streams else ([], [])
        classes = classes_code(context)
        classes = context.take_constants() + classes
        for text, expr in grammar.rejections.items():
            context.on_columns(("reject when", text), expr)
        context.measured = measures_code(context)
        engine = ENGINE_CODE[plan.engine](context, plan)
        body = [*automaton, *_column_forms(context), *tables.grammar_code(context, facts), *engine]
        called = context.python_functions
        body = context.take_constants() + [f"python = {python}()"] * bool(called) + body
        lines = [
            heading(_STATISTICS.format(grammar.name)),
            f"def {statistics}() -> runtime.Classes:",
            *indent(classes),
            "",
            "",
            heading(_STRUCTURE.format(grammar.name)),
            f"def {build}(classes: runtime.Classes) -> runtime.Engine:",
            *indent(body),
        ]
        self.code = "\n".join(wrap(lines))
        self.part = f"runtime.Part({build}, {statistics}())"
        self.python = ""
        if called:
            blocks = "\n".join(text.strip("\n") + "\n" for text in grammar.python)
            returned = wrap([f"    return {{{', '.join(f'{quote(name)}: {name}' for name in called)}}}"])
            signature = f"def {python}() -> dict[str, Any]:"
            self.python = "\n".join([heading(_PYTHON.format(grammar.name)), signature, blocks, *returned])


def _column_forms(context: Context) -> list[str]:
    if not context.column_forms:
        return []
    entries = [f"{literal(key)}: {form}," for key, form in context.column_forms.items()]
    body = ['"""The expressions that are spelled another way for NumPy columns; None means node by node."""']
    body += block("return {", entries, "}")
    return ["def column_forms() -> dict[tuple[str, str], runtime.Equation | None]:", *indent(body), ""]
