"""The chart engine. It derives its tables from the grammar at import, so it has none of its own here."""

from attrigram.automata.plan import Plan
from attrigram.emit.automaton import conditions_on_columns
from attrigram.emit.context import Context


def chart_code(context: Context, plan: Plan) -> list[str]:
    context.needs_numpy = True
    context.flags.add("_LAZY_ATTRIBUTES")
    if any(not alternative.items for alternative in context.grammar.alternatives):
        context.flags.add("_EMPTY_SPANS")
    conditions_on_columns(context)
    return ["return _Chart(grammar)"]
