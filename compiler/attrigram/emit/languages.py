"""What `stream` and `scan` need to know about each grammar, beyond its engine."""

from attrigram.automata.analysis import Analysis, Unsuited
from attrigram.automata.plan import Plan
from attrigram.automata.regular import Edge, recursion, unfold
from attrigram.emit.automaton import conditions_on_columns, table_code
from attrigram.emit.context import Context
from attrigram.emit.layout import literal
from attrigram.model.grammar import ROOT

PUBLIC = ("stream", "scan", "Stream", "Occurrence", "Occurrences")
MAX_EXTRA_TRANSITIONS = 2000
"""Of an automaton that only streams and scans use. Past it, they treat the grammar as context-free."""


class Language:
    """Sets the context's flags, so it comes before the grammar's code."""

    def __init__(self, context: Context, plan: Plan) -> None:
        grammar, analysis = plan.grammar, Analysis(plan.grammar)
        has_own = plan.engine in ("dfa", "trellis")
        self.edges = [] if has_own or grammar.cyclic else _automaton(analysis)
        is_regular = has_own or bool(self.edges)
        known = grammar.givens.keys() - grammar.measured.keys()
        roots = [site for site in grammar.sites.values() if site.owner == ROOT]
        self.on_givens = [site.name for site in roots if known.issuperset(site.reads)]
        self.is_local = is_regular and len(self.on_givens) == len(roots) and bool(grammar.terminals)
        self.is_local &= not (analysis.nonlocal_factor or grammar.cyclic)
        flags = {
            "_DERIVED": roots or any(site.owner in grammar.rules for site in grammar.sites.values()),
            "_FACTORS": True,
            "_LOCAL": self.is_local,
            "_NESTED": not is_regular and not grammar.cyclic,
            "_REGULAR": is_regular and not grammar.cyclic,
            "_SIGNALS": grammar.input and grammar.input.steps[0].name == "signal",
        }
        context.flags |= {flag for flag, is_set in flags.items() if is_set}
        if self.is_local:
            conditions_on_columns(context)

    def table(self, function: str) -> list[str]:
        rows = [[*e[:3], *(step.name for step in e.steps if step.kind in ("reduce", "defer"))] for e in self.edges]
        legend = "For streams and scans. A row is: state, terminal, next state, the alternatives that it takes."
        title, _, *rest = table_code([legend], rows)
        return ["", "", title, f'{function}_automaton = """', *rest] if rows else []

    def code(self, function: str, engine: str, first_class: int) -> str:
        parts = [engine, f"lambda: {function}({function}_classes())", str(first_class)]
        parts += [f"table={function}_automaton"] * bool(self.edges)
        parts += [f"on_givens={literal(self.on_givens)}"] * bool(self.on_givens) + ["local=True"] * self.is_local
        return f"_Language({', '.join(parts)})"


def _automaton(analysis: Analysis) -> list[Edge]:
    try:
        return unfold(analysis, recursion(analysis), all_tail_calls=True, most=MAX_EXTRA_TRANSITIONS)
    except Unsuited:
        return []
