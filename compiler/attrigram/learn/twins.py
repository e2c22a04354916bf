"""Gives the twins in training data one spelling: `1` and `1.0` as labels, or `Age` and `age` as keys."""

import re
from collections.abc import Iterable, Mapping, Sequence

from attrigram.data.fields import RAW_KEYS
from attrigram.data.spellings import class_finder
from attrigram.learn.examples import label_of
from attrigram_templates.runtime.core.spellings import RecordKeys, key_likeness, label_meaning, symbol_meaning

_RESERVED_KEYS = ("id", "label", "symbols", "token_points", "text", *RAW_KEYS)


def with_one_label_spelling(records: Sequence[object], classes: Iterable[str] = ()) -> Sequence[object]:
    """Each label is spelled as its class, if `classes` has that."""
    named = set(classes)
    labels = list(map(label_of, records))
    find = class_finder(sorted(named))
    first_spellings: dict[str, str] = {}
    names: dict[str | None, str] = {}
    for label in sorted(filter(None, set(labels))):
        found = find(label)
        own = first_spellings.setdefault(label_meaning(label), symbol_meaning(label.strip()))
        names[label] = found if found in named else own
    if all(label == name for label, name in names.items()):
        return records
    return [
        {**record, "label": names[label]} if label and isinstance(record, Mapping) else record
        for record, label in zip(records, labels)
    ]


def with_one_key_spelling(records: Sequence[object]) -> Sequence[object]:
    """For records that no grammar describes. A record with two spellings of a reserved key becomes a ValueError."""
    shapes = {tuple(record) for record in records if isinstance(record, (dict, Mapping))}
    keys = RecordKeys(_names([[key for key in shape if isinstance(key, str)] for shape in shapes]))
    if not any(map(keys.any_respelled, shapes)):
        return records
    return [_respelled(keys, record) for record in records]


def _names(shapes: list[list[str]]) -> list[str]:
    """Keys that are alike are one, unless some record has both, such as `t` and `T`."""
    names = {key_likeness(key): key for key in _RESERVED_KEYS}
    likeness = {key: key_likeness(key) for key in sorted(set[str]().union(*shapes), reverse=True)}
    apart = []
    for shape in shapes:
        alike: dict[str, list[str]] = {}
        for key in shape:
            alike.setdefault(likeness[key], []).append(key)
        apart += [key for form, keys in alike.items() if keys[1:] and form not in names for key in keys]
    for key in sorted(likeness, key=str.isidentifier, reverse=True):
        names.setdefault(likeness[key], key if key.isidentifier() else re.sub(r"[\s.\-]+", "_", key.strip().lower()))
    return [*names.values(), *apart]


def _respelled(keys: RecordKeys, record: object) -> object:
    try:
        return keys.respelled(record) if isinstance(record, Mapping) else record
    except ValueError as error:
        return error
