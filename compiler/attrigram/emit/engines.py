"""For each engine, the statements that follow `grammar = ...` and return the engine."""

from collections.abc import Callable

from attrigram.automata.plan import Plan
from attrigram.emit.context import Context
from attrigram.emit.forest import forest_code

ENGINE_CODE: dict[str, Callable[[Context, Plan], list[str]]] = {
    "forest": forest_code,
}
