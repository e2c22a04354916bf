"""The ids that a grammar's expressions name. A record may spell them in another way."""

from collections.abc import Iterator

from attrigram.model.expressions import Expr
from attrigram.model.grammar import Grammar
from attrigram_templates.runtime.core.spellings import id_meaning


def id_constants(grammar: Grammar) -> list[int | str]:
    """Those that a module could not find by their meaning alone: `"7"` and `"True"`, but not `7` or `"red"`."""
    inputs = grammar.columns | grammar.givens | grammar.features.groups
    if not any(attribute.kind == "id" for attribute in inputs.values()):
        return []
    constants = (part for expr in _expressions(grammar) for part in expr.walk() if part.op in ("const", "let"))
    found = dict.fromkeys(value for constant in constants for value in _ids(constant.value))
    texts = [value for value in found if isinstance(value, str)]
    meanings = {id_meaning(text) for text in texts if grammar.spelling == "loose" or id_meaning(text) != text}
    return [value for value in found if id_meaning(value) in meanings]


def _expressions(grammar: Grammar) -> Iterator[Expr]:
    for alternative in grammar.alternatives:
        yield from alternative.equations.values()
    yield from (site.condition for site in grammar.sites.values() if site.condition)
    yield from (step.expr for step in grammar.features.steps.values())
    yield from grammar.measured.values()
    yield from grammar.rejections.values()


def _ids(value: object) -> Iterator[int | str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for part in value:
            yield from _ids(part)
    elif isinstance(value, int | str) and not isinstance(value, bool):
        yield value
