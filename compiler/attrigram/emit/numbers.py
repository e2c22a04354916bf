"""Names a number of a semantic rule that inlining would copy to several lines, so that changing it changes one."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from attrigram.automata.plan import Plan
from attrigram.core.lowering import is_repeat
from attrigram.emit.context import Context
from attrigram.emit.engines import ENGINE_CODE
from attrigram.emit.layout import INDENT, WIDTH
from attrigram.emit.printers import operands
from attrigram.model.expressions import INTEGER, NUMBER, Expr
from attrigram.model.grammar import Alternative, Grammar

_INLINING = ("finite", "dfa", "lr")
_MOST_ON_A_LINE = 4
_Place = tuple[str, str, int]
"""An alternative, one of its targets, and a number's position in that equation."""


def name_numbers(context: Context, plan: Plan) -> list[str]:
    """Puts the names into the context's grammar, and returns their definitions."""
    if plan.engine not in _INLINING:
        return []
    # A trial with every number named shows where each is printed.
    marks: dict[_Place, str] = {}
    trial = _renamed(context.grammar, lambda place, _: marks.setdefault(place, f"_number_{len(marks)}_"))
    scratch = Context(trial, context.decide)
    scratch.flags |= context.flags
    lines = [*ENGINE_CODE[plan.engine](scratch, plan), *scratch.column_forms.values()] if marks else []
    copies = Counter(mark for line in lines for mark in set(re.findall(r"\b_number_\d+_", line)))
    values: dict[str, str] = {}

    def name(place: _Place, number: Expr) -> str:
        if copies[marks[place]] < 2:
            return number.text
        alternative, target, position = place
        target = "where" if target.startswith("where ") else target.removeprefix("let ")
        found = context.names(f"{alternative.removesuffix('.1')} {target} k{position or ''}", place)
        values[found] = context.scalar(number)
        return found

    context.grammar = _renamed(context.grammar, name) if marks else context.grammar
    if len(values) <= _MOST_ON_A_LINE:
        line = f"{', '.join(values)} = {', '.join(values.values())}"
        noted = f"{line}  # numbers in the equations"
        return [noted if len(INDENT + noted) <= WIDTH else line] if values else []
    legend = "# The numbers in the equations, by alternative and attribute. Inlining copies only their names."
    return [legend, *(f"{name} = {value}" for name, value in values.items())]


def _renamed(grammar: Grammar, name: Callable[[_Place, Expr], str]) -> Grammar:
    def equation(alternative: Alternative, target: str) -> Expr:
        numbers: list[Expr] = []

        def visit(expr: Expr) -> Expr:
            if expr.op == "const" and expr.type in (INTEGER, NUMBER) and not expr.text.startswith("math."):
                numbers.append(expr)
                return replace(expr, text=name((alternative.name, target, len(numbers) - 1), expr))
            # The printers choose their code by the value of an index or an exponent.
            is_fixed = expr.op in ("index", "**") and expr.args[1].op == "const"
            args = (visit(expr.args[0]), expr.args[1]) if is_fixed else tuple(map(visit, operands(expr)))
            return replace(expr, args=args)

        return visit(alternative.equations[target])

    rules = dict(grammar.rules)
    for rule in (rule for rule in grammar.rules.values() if not is_repeat(rule.name)):
        alternatives = [replace(a, equations={t: equation(a, t) for t in a.equations}) for a in rule.alternatives]
        rules[rule.name] = replace(rule, alternatives=alternatives)
    return replace(grammar, rules=rules)
