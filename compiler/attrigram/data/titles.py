"""The titles of columns that go by another name: those that the user names, those of XES, and a signal's channels."""

import re
from collections.abc import Sequence

from attrigram.data.fields import Fields
from attrigram_templates.runtime.core.spellings import key_likeness

_CASE = "case:"
_XES_COLUMNS = {"id": "case:concept:name", "symbol": "concept:name"}
_CHANNEL = re.compile(r"(?:value|channel)(\d+)")


def place_of(wanted: str, titles: Sequence[str]) -> int | None:
    """Of the very title, or else of one like it."""
    if wanted in titles:
        return titles.index(wanted)
    likes = list(map(key_likeness, titles))
    return likes.index(key_likeness(wanted)) if key_likeness(wanted) in likes else None


def renamed(titles: Sequence[str], fields: Fields) -> list[tuple[int, str]]:
    """Each column's place and name. A column that has lost its name to another is left out."""
    columns = dict(fields.options.columns)
    if place_of(_XES_COLUMNS["symbol"], titles) is not None and place_of("symbol", titles) is None:
        columns = {name: title for name, title in _XES_COLUMNS.items() if place_of(title, titles) is not None} | columns
    places = {name: place_of(title, titles) for name, title in columns.items()}
    named = [(place, name) for name, place in places.items() if place is not None]
    chosen = set(map(key_likeness, places))
    taken = chosen | set(map(key_likeness, titles))
    has_symbols = not taken.isdisjoint(("symbol", "symbols"))
    for place, title in enumerate(titles):
        if place in places.values() or key_likeness(title) in chosen:
            continue
        free = (name for name in _other_names(title, fields, has_symbols) if key_likeness(name) not in taken)
        name = next(free, title)
        taken.add(key_likeness(name))
        named.append((place, name))
    return named


def _other_names(title: str, fields: Fields, has_symbols: bool) -> list[str]:
    """`org:resource` is the grammar's `org_resource` or `resource`, and `case:amount` its `case_amount` or `amount`."""
    channel = _CHANNEL.fullmatch(key_likeness(title))
    if channel and fields.channels > 1 and not has_symbols:
        return [f"signal{channel[1]}"]
    title = title.strip().lower()
    if title == "tag" and "tags" in fields.annotations and "tag" not in fields.tokens | fields.givens:
        return ["tags"]
    if ":" not in title:
        return []
    kinds = {key_likeness(name): kind for name, kind in (fields.tokens | fields.givens).items()}
    spellings = [title.replace(":", "_"), title.removeprefix(_CASE).replace(":", "_"), title.rpartition(":")[2]]
    if title == "time:timestamp":
        times = [name for name, kind in fields.tokens.items() if kind == "time"]
        return [name for name in ("time", *spellings) if key_likeness(name) in kinds] or times[:1] or ["time"]
    if title in _XES_COLUMNS.values():
        return []
    if title == "case:label" or (title.startswith(_CASE) and not fields.is_known and spellings[1] != "id"):
        return [spellings[1]]
    return [name for name in spellings if key_likeness(name) in kinds]
