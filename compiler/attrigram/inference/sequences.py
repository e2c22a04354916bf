"""Reads the `symbols` of records as the inferred grammar's module will, for methods that learn from strings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from attrigram.files import UserError
from attrigram.learn.examples import Skipped, label_of


@dataclass
class Sequences:
    counts: Counter[tuple[str, ...]] = field(default_factory=Counter)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_sequences(records: Sequence[Any]) -> Sequences:
    found, unspaced = Sequences(), Counter[str]()
    for number, record in enumerate(records, 1):
        try:
            symbols = _symbols(record)
        except ValueError as error:
            id_ = record.get("id") if isinstance(record, Mapping) else None
            found.skipped.append(Skipped(number, str(number if id_ is None else id_), "invalid", str(error)))
            continue
        if isinstance(symbols, str):
            unspaced[symbols] += 1
        else:
            found.counts[symbols] += 1
    long = min((symbol for symbols in found.counts for symbol in symbols if len(symbol) > 1), default=None)
    for text, count in unspaced.items():
        found.counts[(text,) if long else tuple(text)] += count
    if long and any(len(text) > 1 for text in unspaced):
        found.notes.append(f"there are long symbols, such as {long!r:.40}, so a string without spaces is one symbol")
    if any(label_of(record) is not None for record in records):
        found.notes.append("labels are not read: the grammar has one class, for all the examples")
    if not any(found.counts):
        causes = [f"; record {each.number}: {each.message}" for each in found.skipped[:1]]
        raise UserError(f"no record has any symbols to learn from{''.join(causes)}")
    return found


def _symbols(record: Any) -> str | tuple[str, ...]:
    """A string without spaces stays whole, since how it splits depends on the other records."""
    if isinstance(record, ValueError):
        raise record
    if not isinstance(record, Mapping):
        raise ValueError(f"a record is a dict, not {type(record).__name__}")
    given: Any = record.get("symbols")
    given = given.tolist() if hasattr(given, "tolist") else given
    if given is None:
        raise ValueError("`symbols` is missing")
    if not isinstance(given, str | list | tuple | range):
        raise ValueError(f"`symbols` must be text or a list, not {given!r:.40}")
    parts = given.split() if isinstance(given, str) else given
    symbols = tuple(_symbol(each, place) for place, each in enumerate(parts, 1))
    return given if isinstance(given, str) and symbols == (given,) else symbols


def _symbol(given: Any, place: int) -> str:
    if isinstance(given, bool) or not (isinstance(given, str) or hasattr(given, "__index__")):
        raise ValueError(f"token {place}: a symbol is text or an integer, not {given!r:.40}")
    text = str(given)
    if not text or text.encode(errors="replace").decode() != text:
        raise ValueError(f"token {place}: a grammar cannot name the symbol {text!r:.40}")
    return text
