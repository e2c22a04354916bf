"""The chart engine. It derives its tables from the grammar at import, so it has none of its own here."""

from attrigram.automata.plan import Plan
from attrigram.emit.automaton import conditions_on_columns
from attrigram.emit.context import Context


def chart_code(context: Context, plan: Plan) -> list[str]:
    context.needs_numpy = True
    conditions_on_columns(context)
    return ["return runtime.Chart(grammar)"]
