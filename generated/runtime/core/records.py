# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Checks one record. A malformed one raises ValueError."""

import math
from collections.abc import Sequence
from typing import Any

from ..flags import HAS_FRONT_ENDS, HAS_MEASURES
from .grammar import Grammar
from .values import Pattern


def read_record(grammar: Grammar, record: Any) -> Pattern:
    if HAS_FRONT_ENDS and grammar.front:
        record = grammar.front.tokens(record, grammar.columns)
    if not grammar.has_plain_records:
        record = {**record, **{name: vector_list(record, name, kind) for name, kind in grammar.columns.items()}}
    if record.get("symbols") is None and len(grammar.anything) == len(grammar.terminals):
        sizes = [len(_list(record[name], name)) for name in grammar.columns if record.get(name) is not None]
        record = {**record, "symbols": [None] * sizes[0] if sizes else None}
    symbols = read_symbols(grammar, record.get("symbols"))
    values = {name: _column(grammar, name, record.get(name), symbols) for name in grammar.columns}
    for name, (kind, default) in grammar.givens.items():
        if HAS_MEASURES and name in (grammar.measured or ()):
            continue
        values[name] = _value(record.get(name), kind, f"`{name}`")
        if values[name] is None and default is None:
            raise ValueError(f"`{name}` is missing")
    if HAS_MEASURES and grammar.measured:
        values |= grammar.measured.of(grammar, Pattern(symbols, values), record)
    if grammar.front and grammar.front.reads_points_or_raw:
        values["points()"], values["raw()"] = record.get("points()", math.nan), record.get("raw()", math.nan)
        if len(getattr(values["points()"], "bounds", ())) not in (0, len(symbols) + 1):
            raise ValueError(f"`token_points` must have an entry for each of the {len(symbols)} tokens")
    return Pattern(symbols, values)


def _list(given: Any, name: str) -> list[Any]:
    if not isinstance(given := getattr(given, "tolist", lambda: given)(), list | tuple | range):
        raise ValueError(f"`{name}` is missing" if given is None else f"`{name}` must be a list, not {given!r:.40}")
    return list(given)


def read_symbols(grammar: Grammar, given: Any) -> Sequence[Any]:
    if isinstance(given, str):
        if grammar.has_long_symbols:
            return given.split()
        return given if (words := given.split()) == [given] else words
    for i, symbol in enumerate(symbols := _list(given, "symbols")):
        if not isinstance(symbol, str) and (symbol is not None or not grammar.matching.get(None)):
            if isinstance(symbol, bool) or not hasattr(symbol, "__index__"):
                raise ValueError(f"token {i + 1}: a symbol is text or an integer, not {symbol!r:.40}")
            symbols[i] = str(symbol)
    return symbols


def _column(grammar: Grammar, name: str, given: Any, symbols: Sequence[Any]) -> list[Any]:
    column, kind = [None] * len(symbols) if given is None else _list(given, name), grammar.columns[name]
    if len(column) != len(symbols):
        raise ValueError(f"`{name}` has {len(column)} values for {len(symbols)} tokens")
    for i, value in enumerate(column):
        key = symbols[i] if symbols[i] in grammar.matching else 0
        if value is not None and (type(value) is not float or kind != "number" or not math.isfinite(value)):
            value = column[i] = _value(value, kind, f"token {i + 1}: `{name}`") if key in grammar.read[name] else None
        if value is None and key in grammar.required[name]:
            raise ValueError(f"token {i + 1}: `{name}` is missing")
    return column


def _value(given: Any, kind: Any, place: str) -> Any:
    """None for a value that is missing: null, NaN or empty."""
    if (given := given.tolist() if hasattr(given, "tolist") else given) in (None, "", [], (), {}) or given != given:
        return None
    if isinstance(kind, int):
        if not isinstance(given, list | tuple) or len(given) != kind:
            raise ValueError(f"{place} must be a list of {kind} numbers, not {given!r:.40}")
        parts = [x if type(x) is float and math.isfinite(x) else _value(x, "number", place) for x in given]
        if 0 < parts.count(None) < kind:
            raise ValueError(f"{place} lacks some of its {kind} numbers")
        return None if parts[0] is None else parts
    if kind == "id":
        if not isinstance(given, str) and (not isinstance(given, int | float) or given % 1 != 0):
            raise ValueError(f"{place} must be an integer or text, not {given!r:.40}")
        return given if isinstance(given, str) else int(given)
    if not hasattr(given, "__float__") or isinstance(given, complex) or not abs(given) <= 1.7976931348623157e308:
        raise ValueError(f"{place} must be a finite number, not {given!r:.40}")
    return float(given)


def vector_list(record: Any, name: str, kind: Any) -> Any:
    """A vector attribute may also come as one list for each element: `c1`, `c2` and so on."""
    if not isinstance(kind, int) or record.get(name) is not None or record.get(f"{name}1") is None:
        return record.get(name)
    parts = [_list(record.get(f"{name}{i + 1}"), f"{name}{i + 1}") for i in range(kind)]
    for i, part in enumerate(parts):
        if len(part) != len(parts[0]):
            raise ValueError(f"`{name}{i + 1}` has {len(part)} values, but `{name}1` has {len(parts[0])}")
    return list(zip(*parts))
