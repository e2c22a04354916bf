"""One grammar's part of a module."""

import textwrap

from attrigram.automata.plan import Plan
from attrigram.emit import packing, tables
from attrigram.emit.context import Context, comment_lines
from attrigram.emit.engines import ENGINE_CODE
from attrigram.emit.features import FeatureCode
from attrigram.emit.formulas import Functions, formulas_of
from attrigram.emit.languages import language_code
from attrigram.emit.layout import INDENT, WIDTH, comment, heading, indent, literal, quote
from attrigram.emit.statistics import classes_code
from attrigram.emit.wrapping import broken, wrap
from attrigram.model.grammar import Constant

_PARTS = ("_grammar", "_classes", "_python")
_PYTHON = "The Python blocks of the grammar {}, as its author wrote them."
_EQUATIONS = "The equations of the grammar {}. `x_a` is `x.a`, and a value that is not finite is undefined."
_STATISTICS = "The numbers of the grammar {}, by class. A density is a list of (weight, family, parameters)."
_STRUCTURE = "The rules of the grammar {}, and its engine."


class Section:
    """`code` has the equations, a function for the statistics, and one that makes an engine. `part` names those two.

    `opening` has the author's first comment and Python, which nothing may rewrite.
    """

    def __init__(self, context: Context, plan: Plan) -> None:
        grammar = context.grammar
        build, statistics, python = (context.module_names(f"{grammar.name}{part}") for part in _PARTS)
        introduction = wrap(context.remarks(grammar.span))
        context.flags |= tables.features(grammar)
        formulas = formulas_of(context)
        automaton, facts = language_code(context, plan) if context.has_streams else ([], [])
        classes = classes_code(context)
        engine = ENGINE_CODE[plan.engine](context, plan, formulas)
        functions = Functions(context, formulas)
        features = FeatureCode(context, plan)
        body = [*automaton, *tables.grammar_code(context, functions.entries, [*features.arguments, *facts]), *engine]
        if functions.code:
            functions.code[0][:0] = [heading(_EQUATIONS.format(grammar.name))]
        parts = [
            _constants(context),
            *features.functions,
            *functions.code,
            [heading(_STATISTICS.format(grammar.name)), f"def {statistics}() -> runtime.Classes:", *indent(classes)],
            [
                heading(_STRUCTURE.format(grammar.name)),
                f"def {build}(classes: runtime.Classes) -> runtime.Engine:",
                *indent(body),
            ],
            _other_comments(context),
        ]
        self.code = "\n\n\n".join("\n".join(wrap(lines)) for lines in parts if lines)
        self.part = f"runtime.Part({build}, {statistics}())"
        self.opening = "\n\n\n".join(filter(None, ["\n".join(introduction), _python_code(context, python)]))


def _python_code(context: Context, function: str) -> str:
    if not context.python_functions:
        return ""
    grammar = context.grammar
    blocks = "\n".join(text.strip("\n") + "\n" for text in grammar.python)
    entries = ", ".join(f"{quote(name)}: {name}" for name in context.python_functions)
    head = [heading(_PYTHON.format(grammar.name)), f"def {function}() -> dict[str, Any]:"]
    return "\n".join(
        [*head, blocks, *wrap([f"{INDENT}return {{{entries}}}"]), "", "", f"{context.python} = {function}()"]
    )


def _constants(context: Context) -> list[str]:
    """A table that nothing reads is left out. A constant reads only earlier ones."""
    lines: list[str] = []
    for name, constant in reversed(context.grammar.constants.items()):
        is_table = isinstance(constant.value, list | tuple | dict)
        if name in context.used_constants or not is_table:
            opening = f"{context.constants[name]}: Any = " if is_table else f"{context.constants[name]} = "
            lines[:0] = context.remarked(constant.span, _definition(context, opening, constant))
    return lines


def _definition(context: Context, opening: str, constant: Constant) -> list[str]:
    if constant.expr.op == "numbers" and packing.count(constant.value) > packing.MANY:
        return packing.string(f"{opening}json.loads(", packing.packed(constant.value), ")")
    text = context.constant(constant)
    if "runtime." in text:  # which a single file defines later
        text = literal(constant.value)
    return broken(opening + text, WIDTH, always=True) if "\n" in constant.span.text else [opening + text]


def _other_comments(context: Context) -> list[str]:
    """Those on statements that have no line of their own here."""
    lines = []
    for span, remarks in context.comments.rest():
        subject = textwrap.shorten(span.text[:200].partition("\n")[0].partition("#")[0], 80, placeholder=" ...")
        lines += [comment(f"On `{subject.rstrip(' {')}`:"), *comment_lines(remarks)]
    return [heading(f"Further comments in the grammar {context.grammar.name}."), *lines] if lines else []
