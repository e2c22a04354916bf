"""The forest engine's tables."""

from typing import Any

from attrigram.automata.plan import Plan
from attrigram.core.liveness import SCORE, root_reads, score_dependencies
from attrigram.emit.automaton import paths_code
from attrigram.emit.context import Context
from attrigram.emit.formulas import Formulas
from attrigram.emit.layout import block, literal, quote
from attrigram.model.grammar import ROOT


def forest_code(context: Context, plan: Plan, formulas: Formulas) -> list[str]:
    grammar = context.grammar
    if grammar.best:
        context.flags.add("HAS_BEST_K")
        return [f"return runtime.Forest(grammar, best={grammar.best})"]
    if not context.scored_rules and not any(site.owner == ROOT for site in grammar.sites.values()):
        return ["return runtime.Forest(grammar)"]
    context.flags.add("HAS_REFINEMENT")
    root = root_reads(grammar) + [SCORE] * bool(context.scored_rules)
    lines = ["grammar,", f"root={literal(root)},"]
    reads, needs = score_dependencies(grammar)
    for name, table in dict[str, dict[str, Any]](reads=reads, needs=needs).items():
        rows = [f"{quote(key)}: {literal(row)}," for key, row in table.items()]
        lines += block(f"{name}={{", rows, "},") if rows else []
    if plan.tables:
        return [*paths_code(context, plan.tables), *block("return runtime.Walker(", [*lines, "table=table,"], ")")]
    return block("return runtime.Forest(", lines, ")")
