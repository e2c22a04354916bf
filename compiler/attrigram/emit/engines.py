"""For each engine, the statements that follow `grammar = ...` and return the engine."""

from collections.abc import Callable

from attrigram.automata.plan import Plan
from attrigram.emit.automaton import trellis_code
from attrigram.emit.chart import chart_code
from attrigram.emit.context import Context
from attrigram.emit.dfa import dfa_code
from attrigram.emit.finite import finite_code
from attrigram.emit.forest import forest_code
from attrigram.emit.formulas import Formulas
from attrigram.emit.lr import lr_code

ENGINE_CODE: dict[str, Callable[[Context, Plan, Formulas], list[str]]] = {
    "finite": finite_code,
    "dfa": dfa_code,
    "lr": lr_code,
    "trellis": trellis_code,
    "silent": trellis_code,
    "chart": chart_code,
    "forest": forest_code,
}
