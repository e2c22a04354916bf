"""Puts a module together: each grammar's own code first, then the runtime that it uses."""

import ast
import sys
from functools import cache
from importlib import resources
from itertools import accumulate

from jinja2 import Environment, StrictUndefined, Template

from attrigram.automata.plan import Plan
from attrigram.diagnostics import listing
from attrigram.emit import inputs, languages, tables
from attrigram.emit.context import Context
from attrigram.emit.engines import ENGINE_CODE
from attrigram.emit.layout import Names, block, heading, indent, literal, quote, wrap
from attrigram.emit.linker import link, runtime_names
from attrigram.emit.measures import measures_code
from attrigram.emit.numbers import name_numbers
from attrigram.emit.statistics import classes_code
from attrigram.model.expressions import Expr
from attrigram.version import __version__
from attrigram_templates.runtime import features

_FLAGS = [name for name, value in vars(features).items() if value is True]
_PARTS = ("_classes", "_python", "_automaton")
_PUBLIC = ("recognize", "recognize_batch", "recognize_arrays", "Result", "Batch", "Node")
_PYTHON = "The Python blocks of the grammar {}, as its author wrote them."
_STATISTICS = """The numbers of the grammar {}, by class. `rule R` has the probability of each alternative, and
    `repeat R` that of one more element. A density is a list of components: (weight, family, parameters)."""
_STRUCTURE = """The rules of the grammar {}, and its engine. A terminal is (the symbols that it matches, the default of
    each attribute), with None for one that is required. In an equation, `v["x.a"]` is the attribute a of child x."""


@cache
def _template() -> Template:
    text = resources.files("attrigram_templates").joinpath("module.py.j2").read_text(encoding="utf-8")
    return Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined).from_string(text)


def render(plans: list[Plan], decide: str, is_full: bool = False) -> str:
    contexts = [Context(plan.grammar, decide) for plan in plans]
    for context in contexts:
        context.flags |= tables.features(context.grammar, decide) | ({"_FULL"} if is_full else set())
    has_gaps = any(context.flags & {"_GAPS", "_ERRORS"} for context in contexts)
    names = Names(name[1:] for name in runtime_names())
    sections = [_Section(context, plan, names, has_gaps) for context, plan in zip(contexts, plans)]
    flags = {"_SEVERAL"} if len(plans) > 1 else set()
    flags = flags.union(*(context.flags for context in contexts))
    if [plan.engine for plan in plans] != ["finite"] or "_INPUT" in flags:
        flags.add("_FACTORS")
    families = sorted(set[str]().union(*(context.families for context in contexts)))
    engines = [f"{section.function}({section.function}_classes())" for section in sections]
    model = f"_Several({{{', '.join(f'{quote(p.grammar.name)}: {e}' for p, e in zip(plans, engines))}}})"
    symbols = dict.fromkeys(symbol for plan in plans for symbol in tables.scored_symbols(plan.grammar))
    head = [
        f"CLASSES = {literal(tuple(class_.name for plan in plans for class_ in plan.grammar.classes))}",
        f"SYMBOLS: tuple[str, ...] = {literal(tuple(symbols))}",
        f"ENGINES = {literal({plan.grammar.name: plan.engine for plan in plans})}",
    ]
    tail = [
        f"_FAMILIES: dict[str, Any] = {{{', '.join(f'{quote(name)}: _{name}' for name in families)}}}",
        f"_MODEL: Any = {model if len(plans) > 1 else engines[0]}",
        f"_PRIORS = _log_priors({'*_MODEL.engines' if len(plans) > 1 else '_MODEL'})",
    ]
    tail += [_languages(sections, plans)] if is_full else []
    code = "\n".join([*tail, *(section.code for section in sections)])
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    needs_numpy = any(context.needs_numpy for context in contexts)
    flags |= {"_NEEDS_NUMPY"} if needs_numpy else set()
    used |= {"recognize_objects"} if "_IMAGES" in flags else set()
    used = used - {*languages.PUBLIC} | {*_PUBLIC, *languages.PUBLIC * is_full, "_main", "sys"}
    linked = link(used, {f: f in flags for f in _FLAGS}, {"numpy"} if needs_numpy else set())
    imported = (plan.grammar.imports | inputs.libraries(plan.grammar) for plan in plans)
    others = sorted(set[str]().union(*imported) - sys.stdlib_module_names)
    return _template().render(
        version=__version__,
        grammars=listing([plan.grammar.name for plan in plans], most=5),
        libraries=listing(
            ["numpy"] * needs_numpy + [name for name in others if name != "numpy" or not needs_numpy], most=99
        ),
        needs_numpy=needs_numpy or "numpy" in others,
        is_full=is_full,
        imports=linked.imports,
        head=wrap(head),
        sections=sections,
        runtime=linked.runtime,
        tail=wrap(tail),
    )


def _languages(sections: list["_Section"], plans: list[Plan]) -> str:
    firsts = accumulate((len(plan.grammar.classes) for plan in plans), initial=0)
    engines = [f"_MODEL.engines[{i}]" for i in range(len(plans))] if len(plans) > 1 else ["_MODEL"]
    found = [s.language.code(s.function, e, first) for s, e, first in zip(sections, engines, firsts) if s.language]
    return f"_LANGUAGES: list[Any] = [{', '.join(found)}]"


class _Section:
    """One grammar: a function for its statistics, one that makes its engine from them, and the author's Python."""

    def __init__(self, context: Context, plan: Plan, names: Names, has_gaps: bool) -> None:
        grammar = context.grammar
        wish = grammar.name
        while any(f"{wish}{part}" in names.taken for part in ("", *_PARTS)):
            wish += "_grammar"
        self.function = f"_{names(wish)}"
        names.taken |= {self.function[1:] + part for part in _PARTS}
        self.language = languages.Language(context, plan) if "_FULL" in context.flags else None
        classes = classes_code(context)
        classes = context.take_constants() + classes
        for text, expr in grammar.rejections.items():
            context.on_columns(("reject when", text), expr)
            # A Mahalanobis distance is the root of the weighted squares.
            context.families |= {"wlse"} if "distance()" in expr.reads else set()
        context.measured = measures_code(context)
        numbers = name_numbers(context, plan)
        engine = ENGINE_CODE[plan.engine](context, plan)
        body = [*numbers, *_column_forms(context), *tables.grammar_code(context, has_gaps), *engine]
        called = _called_functions(context)
        body = context.take_constants() + [f"python = {self.function}_python()"] * bool(called) + body
        lines = [f"def {self.function}_classes() -> dict[str, dict[str, Any]]:", *indent(classes), "", ""]
        lines = [*_legend(context, _STATISTICS), *lines, *_legend(context, _STRUCTURE)]
        lines += [f"def {self.function}(classes: dict[str, dict[str, Any]]) -> _Engine:", *indent(body)]
        lines += self.language.table(self.function) if self.language else []
        self.code = "\n".join(wrap(lines))
        self.python = ""
        if called:
            returned = wrap([f"    return {{{', '.join(f'{quote(name)}: {name}' for name in called)}}}"])
            blocks = "\n".join(text.strip("\n") + "\n" for text in grammar.python)
            self.python = f"def {self.function}_python() -> dict[str, Any]:\n{blocks}\n" + "\n".join(returned)
            self.python = "\n".join([*_legend(context, _PYTHON), self.python])


def _legend(context: Context, text: str) -> list[str]:
    """What one of a grammar's functions holds. A lean module has no room for it."""
    return [heading(text.format(context.grammar.name))] if "_FULL" in context.flags else []


def _called_functions(context: Context) -> list[str]:
    expressions: list[Expr] = [e for a in context.grammar.alternatives for e in a.equations.values()]
    expressions += context.grammar.rejections.values()
    return sorted({part.value for expr in expressions for part in expr.walk() if part.op == "python"})


def _column_forms(context: Context) -> list[str]:
    if not context.column_forms:
        return []
    context.flags.add("_COLUMN_FORMS")
    entries = [f"{literal(key)}: {form}," for key, form in context.column_forms.items()]
    needs_import = not context.needs_numpy and any("np." in form for form in context.column_forms.values())
    body = ['"""The expressions that are spelled another way for NumPy columns; None means node by node."""']
    body += ["import numpy as np", ""] * needs_import + block("return {", entries, "}")
    return ["def column_forms() -> dict[tuple[str, str], _Equation | None]:", *indent(body), ""]
