"""A grammar's `measure` statements, as equations on the columns of a table."""

from attrigram.emit.context import Context
from attrigram.emit.layout import block, literal, quote
from attrigram.model.expressions import Expr
from attrigram.model.summaries import SUMMARIES


def measures_code(context: Context) -> list[str]:
    entries = [f"{quote(name)}: {_equation(context, name, e)}," for name, e in context.grammar.measured.items()]
    return block("measured=runtime.Measures({", entries, "}),") if entries else []


def _equation(context: Context, name: str, expr: Expr) -> str:
    if expr.op == "summary":
        arguments = "".join(f", {key}={literal(value)}" for key, value in expr.value.items())
        return f"runtime.summary_of(runtime.{SUMMARIES[expr.text].function}{arguments})"
    if expr.op == "dot":
        return f"runtime.dot_product({context.scalar(expr.args[0])}, {literal([part.value for part in expr.args[1:]])})"
    context.on_columns(("measure", name), expr)
    return context.function(expr)
