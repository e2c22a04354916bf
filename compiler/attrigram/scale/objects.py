"""Results for every object in each record's picture."""

from collections.abc import Iterator
from typing import Any

from attrigram.data.blocks import Block
from attrigram.data.records import field_of, parsed
from attrigram.scale.scoring import placed


def each_object(module: Any, block: Block) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each result with its `object` and `position`. A record whose picture cannot be used has one, with neither."""
    for i in range(len(block.numbers)):
        record = parsed(line := block.line(i))
        try:
            found = [module._found(outline, record | {"symbols": None}) for outline in _outlines(module, record)]
            answers = [(each.result, _position(each, number)) for number, each in enumerate(found, 1)]
        except (ValueError, module._Refusal) as error:
            status, message = ("invalid", str(error)) if isinstance(error, ValueError) else error.args
            answers = [(module.Result.refused(status, message), {"object": None, "position": None})]
        for result, position in answers:
            yield placed(result, block, i, field_of(line, "id")), position


def _outlines(module: Any, record: Any) -> Any:
    if isinstance(record, ValueError):
        raise record
    if record.get("image") is None:
        raise ValueError("`image` is missing")
    return module._objects(record["image"])


def _position(found: Any, number: int) -> dict[str, Any]:
    x, y, *box = (round(value, 2) for value in (*found.centre, *found.box))
    return {"object": number, "position": {"x": x, "y": y, "box": box}}
