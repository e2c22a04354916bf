"""A grammar's front end, as the runtime's objects."""

from attrigram.emit.layout import block, literal
from attrigram.model.grammar import Grammar, Input, Step
from attrigram.model.steps import STEPS, runtime_class


def front_code(front: Input) -> list[str]:
    source, *stages = map(_step, front.steps)
    lines = [f"source={source},", *block("stages=(", [f"{stage}," for stage in stages], "),")]
    return block("front=runtime.Front(", [*lines, f"wanted={literal(_wanted(front))},"], "),")


def _step(step: Step) -> str:
    parameters = STEPS[step.name].parameters
    given = [name for name, value in step.values.items() if name in step.arguments or value != parameters[name].default]
    return f"runtime.{runtime_class(step.name)}({', '.join(f'{name}={literal(step.values[name])}' for name in given)})"


def _wanted(front: Input) -> tuple[str, ...]:
    """What the grammar reads from the front end, and what the stages need to make it."""
    wanted = set(front.wanted)
    for step in reversed(front.steps):
        kind = STEPS[step.name]
        wanted |= {need for name, need in kind.needs.items() if name in wanted}
        wanted |= {step.values[name] for name, parameter in kind.parameters.items() if parameter.kind == "attribute"}
    made = {name for step in front.steps for name in (*step.attributes, *STEPS[step.name].givens)}
    return tuple(sorted(wanted & {*made, "points", "raw", "rate"}))


def libraries(grammar: Grammar) -> set[str]:
    return {name for step in grammar.input.steps for name in STEPS[step.name].libraries} if grammar.input else set()
