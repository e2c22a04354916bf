"""For each engine, the statements that follow `grammar = ...` and return the engine."""

from collections.abc import Callable

from attrigram.automata.plan import Plan
from attrigram.emit.automaton import trellis_code
from attrigram.emit.chart import chart_code
from attrigram.emit.context import Context
from attrigram.emit.forest import forest_code

ENGINE_CODE: dict[str, Callable[[Context, Plan], list[str]]] = {
    "trellis": trellis_code,
    "chart": chart_code,
    "forest": forest_code,
}
