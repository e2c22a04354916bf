"""A grammar's `measure` statements, as equations on the columns of a table."""

from attrigram.emit.context import Context
from attrigram.emit.formulas import equation_code
from attrigram.emit.layout import block, literal, quote
from attrigram.model.expressions import Expr
from attrigram.model.summaries import SUMMARIES


def measures_code(context: Context) -> list[str]:
    grammar = context.grammar
    lines = []
    for name, expr in grammar.measured.items():
        span = grammar.givens[name].span if name in grammar.givens else None
        lines += context.remarked(span, [f"{quote(name)}: {_equation(context, expr)},"])
    return block("measured=runtime.Measures({", lines, "}),") if lines else []


def _equation(context: Context, expr: Expr) -> str:
    if expr.op == "summary":
        arguments = "".join(f", {key}={literal(value)}" for key, value in expr.value.items())
        return f"runtime.summary_of(runtime.{SUMMARIES[expr.text].function}{arguments})"
    if expr.op == "dot":
        return f"runtime.dot_product({context.scalar(expr.args[0])}, {literal([part.value for part in expr.args[1:]])})"
    return equation_code(context, expr, on_columns=True)
