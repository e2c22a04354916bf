"""An automaton as a text table, which imports much faster than literals do."""

from collections.abc import Iterable, Sequence

from attrigram.automata.plan import Plan
from attrigram.automata.regular import Edge
from attrigram.emit.context import Context
from attrigram.emit.layout import WIDTH, comment

_MARGIN = 12
PLACES = "`R.a:2` is the place after two items of the alternative R.a, and `$` is the end of the pattern."
STEPS = "`.` reads the token; `R.a` ends a node; `R.a>` defers that end from `[` until `]`"


def table_code(legend: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """The statement that makes `table`. No word in it holds a space, a quote or a backslash."""
    lines = [*map(comment, legend), 'table = """']
    for first, *words in rows:
        line = f"    {first}"
        for word in words:
            if len(line) + len(word) + _MARGIN > WIDTH:
                lines.append(f"{line} \\")
                line = "       "
            line += f" {word}"
        lines.append(line)
    return [*lines, '"""']


def note_tail_calls(context: Context, edges: list[Edge]) -> None:
    if any(step.kind == "defer" for edge in edges for step in edge.steps):
        context.flags.add("_TAIL_CALLS")


def conditions_on_columns(context: Context) -> None:
    for name, site in context.grammar.sites.items():
        if site.condition:
            context.on_columns(("when", name), site.condition)


def trellis_code(context: Context, plan: Plan) -> list[str]:
    context.needs_numpy = True
    context.flags.add("_LAZY_ATTRIBUTES")
    if "_TOKEN_SITES" in context.flags and not context.families <= {"categorical"}:
        context.flags.add("_NORMAL_TOKENS")
    conditions_on_columns(context)
    return [*paths_code(context, plan.tables), "return _Trellis(grammar, table)"]


def paths_code(context: Context, edges: list[Edge]) -> list[str]:
    """The table of an automaton whose paths are the derivations."""
    note_tail_calls(context, edges)
    rows = [[*edge[:3], *(str(step) for step in edge.steps if step.kind not in ("give", "keep"))] for edge in edges]
    legend = [
        "The automaton. A row is: state, terminal, next state, steps.",
        PLACES,
        f"Steps: {STEPS}; `(` begins a node; `)` ends a loop.",
    ]
    return table_code(legend, rows)
