# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What a label, symbol, id or key means, however a file or a library spells it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Generic, TypeVar, cast

_Known = TypeVar("_Known", str, int | str)
_TRUTHS = {"false": 0, "true": 1}
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,99})(?:\.0+)?")
# Not those at the ends or between digits, which tell `A-` from `A`, and `1.5` from `15`.
_WORD_BREAK = re.compile(r"(?<=[^\W\d_])[\s_.\-]+(?=[^\W_])|(?<=\d)[\s_.\-]+(?=[^\W\d_])")
_SHORTEST_WORD = 3  # in shorter text, case often carries meaning: `Co` and `CO`
_REMEMBERED = 2**14  # spellings


def native_value(value: object) -> object:
    """Python's own type for NumPy's, text for bytes, an integer for a whole number, and None for a missing value."""
    if type(value) is str:
        return value or None
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bytes):
        return value.decode(errors="replace") or None
    if (value != value) is not False:  # NaN, or pandas' NA
        return None
    if hasattr(value, "as_integer_ratio") and not isinstance(value, bool) and not _is_infinite(value):
        numerator, denominator = value.as_integer_ratio()
        return numerator if denominator == 1 else value
    return value


def _is_infinite(value: object) -> bool:
    return value in (float("inf"), float("-inf"))


def label_text(value: object) -> str | None:
    """A label or a record's id as text."""
    value = native_value(value)
    return None if value is None else str(value)


def record_id(value: object, number: int) -> str:
    return label_text(value) or str(number)


def symbol_meaning(text: str) -> str:
    """`7.0` is `7`, and Unicode's composed form stands for the others. `07` stays."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else unicodedata.normalize("NFC", text)


def label_meaning(text: str) -> str:
    """Nor do the spaces around a label count, or the case of `true` and `false`."""
    text = symbol_meaning(text.strip())
    return text.lower() if text.lower() in _TRUTHS else text


def id_meaning(value: int | str) -> int | str:
    """An id is an integer wherever it can be, and `true` is 1."""
    if not isinstance(value, str):
        return int(value)
    text = label_meaning(value) or value
    return int(text) if _WHOLE_NUMBER.fullmatch(text) else _TRUTHS.get(text, text)


def number_in(text: str, is_loose: bool) -> float | None:
    """Where a number is needed, `true` is 1, as it is in JSON. Digits in text count only under `spelling loose`."""
    text = label_meaning(text)
    is_number = is_loose and re.fullmatch(r"[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?", text)
    return float(text) if is_number else _TRUTHS.get(text)


def _likeness(value: int | str) -> str:
    """The same for `Create Fine`, `create_fine` and `CREATE-FINE`."""
    return _WORD_BREAK.sub("", unicodedata.normalize("NFC", str(value).strip().casefold())) or str(value)


def is_word(text: str) -> bool:
    return len(text) >= _SHORTEST_WORD


class Vocabulary(Generic[_Known]):
    """Finds the known value that a spelling stands for: itself, one of the same meaning, or the only one like it.

    Only the values in `loose` are found by likeness.
    """

    def __init__(self, known: Iterable[_Known], meaning: Callable[[_Known], _Known], loose: Iterable[_Known]) -> None:
        self.known: dict[_Known, None] = dict.fromkeys(known)
        self.meaning: Callable[[_Known], _Known] = meaning
        self.loose: set[_Known] = set(loose)

    def find(self, value: _Known) -> _Known | None:
        if value in self.known:
            return value
        meaning = self.meaning(value)
        found = self._by_meaning.get(meaning)
        return self._by_likeness.get(_likeness(meaning)) if found is None and self.loose else found

    @cached_property
    def _by_meaning(self) -> dict[_Known, _Known]:
        return {self.meaning(value): value for value in reversed(self.known)}

    @cached_property
    def _by_likeness(self) -> dict[str, _Known]:
        alike: dict[str, list[_Known]] = {}
        for value in self._by_meaning.values():
            alike.setdefault(_likeness(value), []).append(value)
        # Where `a` and `A` are both known, `B` is not `b`.
        has_cased_letters = any(len(values) > 1 and not is_word(key) for key, values in alike.items())
        return {
            key: values[0]
            for key, values in alike.items()
            if len(values) == 1 and values[0] in self.loose and (is_word(key) or not has_cased_letters)
        }


class SymbolSpellings:
    """`spell(symbol)` is the grammar's spelling of a symbol, or None for a value that is no symbol."""

    def __init__(self, named: Iterable[str], loose: Iterable[str]) -> None:
        self.vocabulary = Vocabulary(named, symbol_meaning, loose)
        self.named = frozenset(self.vocabulary.known)
        self.spell = lru_cache(_REMEMBERED, typed=True)(self._spell)

    def _spell(self, given: object) -> str | None:
        symbol = given if isinstance(given, str) else native_value(given)
        if isinstance(symbol, bool):
            spellings = str(symbol), str(symbol).lower(), str(symbol).upper()
            return next((text for text in spellings if text in self.named), str(symbol))
        if not isinstance(symbol, str | int):
            return None
        return self.vocabulary.find(str(symbol)) or unicodedata.normalize("NFC", str(symbol))

    def may_recompose(self, character: str) -> bool:
        """Whether `characters` may change a string for the sake of this one."""
        is_part = unicodedata.category(character)[0] == "M" or "\u1100" <= character <= "\u11ff"  # a mark, or a jamo
        return character not in self.named and (is_part or not unicodedata.is_normalized("NFD", character))

    def characters(self, text: str) -> str:
        """A string of symbols in the Unicode form that leaves the fewest unknown, since `é` may be one or two."""
        if text.isascii() or not any(map(self.may_recompose, set(text))):
            return text
        forms = text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)
        return min(forms, key=lambda form: len(form) - sum(map(self.named.__contains__, form)))


class IdSpellings:
    """`spell(value)` is the grammar's spelling of an id, or None for a value that is no id.

    `listed` are the values in the attribute's own tables, and `others` those elsewhere in the grammar.
    """

    def __init__(self, listed: list[int | str], others: list[int | str], is_loose: bool) -> None:
        self.vocabularies = [Vocabulary(known, id_meaning, known if is_loose else ()) for known in (listed, others)]
        self.spell = lru_cache(_REMEMBERED)(self._spell)

    def _spell(self, given: object) -> int | str | None:
        value = native_value(given)
        if not isinstance(value, int | str):
            return None
        value = value if isinstance(value, str) else int(value)
        found = (vocabulary.find(value) for vocabulary in self.vocabularies)
        return next((known for known in found if known is not None), id_meaning(value))


def key_likeness(key: str) -> str:
    """Case, spaces, dots, hyphens and underscores do not count in a key or a column's title."""
    return re.sub(r"[\s_.\-\ufeff]", "", unicodedata.normalize("NFKC", key)).casefold()


class RecordKeys:
    """The keys that a record may have. `name_of(key)` is the one that another key stands for, if any."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(names)
        self.alike: dict[str, list[str]] = {}
        for name in self.names:
            self.alike.setdefault(key_likeness(name), []).append(name)
        self.name_of = lru_cache(_REMEMBERED)(self._name_of)

    def _name_of(self, key: object) -> str | None:
        names = self.alike.get(key_likeness(key), []) if isinstance(key, str) and key not in self.names else []
        return names[0] if len(names) == 1 else None

    def any_respelled(self, keys: Iterable[object]) -> bool:
        return not self.names.issuperset(keys) and any(map(self.name_of, keys))

    def get(self, record: object, name: str) -> object:
        """The value of one key, even in a record that is malformed."""
        if not isinstance(record, Mapping):
            return None
        found = record.get(name)
        return next((record[key] for key in record if self.name_of(key) == name), None) if found is None else found

    def respelled(self, record: Mapping[str, object]) -> Mapping[str, object]:
        """A key that is spelled exactly comes first. Two others for one name raise ValueError."""
        if not self.any_respelled(record):
            return record
        found = dict(record)
        sources: dict[str, str] = {}
        for key, value in record.items():
            name = self.name_of(key)
            if name is None or value is None or record.get(name) is not None:
                continue
            if sources.setdefault(name, key) != key:
                raise ValueError(f"the keys {sources[name]!r:.40} and {key!r:.40} are both `{name}`")
            found[name] = found.pop(key)
        return found

    def all_respelled(self, records: Sequence[object]) -> tuple[Sequence[object], bool]:
        """The records, malformed or not, and whether none has two keys for one name."""
        with suppress(TypeError):
            if not self.any_respelled(set[object]().union(*cast("Sequence[Iterable[object]]", records))):
                return records, True
        found = list(records)
        is_clear = True
        for i, record in enumerate(records):
            try:
                found[i] = self.respelled(record) if isinstance(record, Mapping) else record
            except ValueError:
                is_clear = False
        return found, is_clear
