"""Whether records ask for their parts, or for a class."""

import re
from collections.abc import Mapping, Sequence

from attrigram.learn.annotations import is_annotated, marked_spans
from attrigram.learn.examples import label_of

_BEGINS = re.compile(r"\bB-")


def asks_for_parts(records: Sequence[object]) -> bool:
    """Beside several classes, `tags` that are not in BIO form and `spans` that are no spans are ordinary fields."""
    marked = [record for record in records if isinstance(record, Mapping) and is_annotated(record)]
    if len(set(map(label_of, marked)) - {None}) < 2:
        return bool(marked)
    return any(_has_spans(record) or _BEGINS.search(str(record.get("tags"))) for record in marked)


def _has_spans(record: object) -> bool:
    try:
        return bool(marked_spans(record))
    except ValueError:
        return False
