"""A record's `id` and `label`, and a label's class, by the rules that modules follow."""

from collections.abc import Callable, Iterable
from functools import cache

from attrigram_templates.runtime.core.spellings import (
    RecordKeys,
    Vocabulary,
    id_meaning,
    is_word,
    label_text,
    record_id,
)

_OWN_KEYS = RecordKeys(["id", "label", "image"])


def value_at(record: object, key: str) -> object:
    """A record's `label`, `id` or `image`, however it spells the key."""
    return _OWN_KEYS.get(record, key)


def text_at(record: object, key: str) -> str | None:
    """The same as text, so that 1, 1.0 and "1" are one."""
    return label_text(value_at(record, key))


def id_of(record: object, number: int) -> str:
    return record_id(value_at(record, "id"), number)


def class_finder(classes: Iterable[str]) -> Callable[[str | None], str | None]:
    """Gives the class that a label stands for, or the label itself if there is none."""
    names = list(classes)
    vocabulary = Vocabulary(names, lambda name: str(id_meaning(name)), filter(is_word, names))
    return cache(lambda label: None if not label or label.isspace() else vocabulary.find(label) or label)
