"""An automaton as a text table, which imports much faster than literals do."""

from collections.abc import Iterable, Sequence

from attrigram.automata.plan import Plan
from attrigram.automata.regular import Edge
from attrigram.emit.context import Context
from attrigram.emit.layout import WIDTH, comment

_MARGIN = 12
PLACES = "`R.a:2` is the place after two items of the alternative R.a, and `$` is the end of the pattern."
STEPS = "`.` reads the token; `R.a` ends a node; `R.a>` defers that end from `[` until `]`"


def table_code(legend: Sequence[str], rows: Iterable[Sequence[str]], name: str = "table") -> list[str]:
    """The statement that makes `table`. No word in it holds a space, a quote or a backslash."""
    lines = [*map(comment, legend), f'{name} = """']
    for first, *words in rows:
        line = f"    {first}"
        for word in words:
            if len(line) + len(word) + _MARGIN > WIDTH:
                lines.append(f"{line} \\")
                line = "       "
            line += f" {word}"
        lines.append(line)
    return [*lines, '"""']


def conditions_on_columns(context: Context) -> None:
    for name, site in context.grammar.sites.items():
        if site.condition:
            context.on_columns(("when", name), site.condition)


def trellis_code(context: Context, plan: Plan) -> list[str]:
    context.needs_numpy = True
    densities = (density for class_ in context.grammar.classes for density in class_.statistics.densities)
    on_tokens = (density for density in densities if density.site.owner in context.grammar.terminals)
    if any(part.family == "normal" for density in on_tokens for part in density.components):
        context.flags.add("HAS_NORMAL_TOKENS")
    conditions_on_columns(context)
    return [*paths_code(context, plan.tables), "return runtime.Trellis(grammar, table)"]


def paths_code(context: Context, edges: list[Edge]) -> list[str]:
    """The table of an automaton whose paths are the derivations."""
    rows = [[*edge[:3], *(str(step) for step in edge.steps if step.kind not in ("give", "keep"))] for edge in edges]
    legend = [
        "The automaton. A row is: state, terminal, next state, steps.",
        PLACES,
        f"Steps: {STEPS}; `(` begins a node; `)` ends a loop.",
    ]
    return table_code(legend, rows)
