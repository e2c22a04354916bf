"""The parts that a record marks, by `spans` or by `tags`. A malformed annotation raises ValueError."""

import ast
import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from attrigram.data.fields import ANNOTATION_KEYS
from attrigram.data.spellings import class_finder
from attrigram.diagnostics import counted, listing
from attrigram_templates.runtime.core.grammar import Grammar
from attrigram_templates.runtime.core.spellings import RecordKeys, label_text, native_value
from attrigram_templates.runtime.core.values import Pattern
from attrigram_templates.runtime.front.signals import Signal
from attrigram_templates.runtime.parts.places import Place
from attrigram_templates.runtime.parts.units import SAMPLES, TokenBounds, extent_of, is_in_order, token_bounds

_KEYS = RecordKeys(ANNOTATION_KEYS)
_SPAN_KEYS = RecordKeys(["start", "end", "label"])
_TEXT_KEY = RecordKeys(["text"])
_PREFIXED = re.compile(r"([BIESLU])-(.+)", re.IGNORECASE | re.DOTALL)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


class Marked(NamedTuple):
    """A half-open span in the input's own units."""

    start: int
    end: int
    label: str

    def __str__(self) -> str:
        return f"`{self.label}` from {self.start} to {self.end}"


class Annotation(NamedTuple):
    """Parents come first, and from left to right. `places` has each of the `spans`, in tokens."""

    spans: tuple[Marked, ...]
    places: tuple[Place, ...]
    is_partial: bool


def has_spans(record: object) -> bool:
    return _given(record, "spans") is not None


def is_annotated(record: object) -> bool:
    return has_spans(record) or _given(record, "tags") is not None


def is_partial(record: object) -> bool:
    given = _given(record, "partial")
    text = (label_text(given) or "").strip().lower()
    if text not in _TRUTHS:
        raise ValueError(f"`partial` must be true or false, not {given!r:.40}")
    return _TRUTHS[text]


def marked_spans(record: object) -> list[Marked]:
    """A record's `spans` as it gives them. They are not yet checked against the input."""
    given = _given(record, "spans")
    for parse in json.loads, ast.literal_eval:  # a cell of a table, as JSON or as pandas writes it
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            given = parse(given) if isinstance(given, str) else given
    return [_marked(span, number) for number, span in enumerate(_listed(given, "spans"), 1)]


@dataclass(frozen=True)
class AnnotationReader:
    labels: Collection[str] | None = None
    """None allows any label."""
    step: int = 1
    """A signal's. An end that is less than this from a token's edge moves to the nearest one."""
    is_cyclic: bool = False
    one_token_labels: Collection[str] = ()
    """Equal plain tags in a row are one part, except for these."""
    own_keys: Collection[str] = ()
    """Attributes and givens of the grammar, which are no annotation whatever their names."""

    @classmethod
    def of(cls, grammar: Grammar) -> "AnnotationReader":
        source = grammar.front.source if grammar.front else None
        labels = dict.fromkeys(grammar.parts.values())
        single = _of_one_token(grammar)
        longer = {label for owner, label in grammar.parts.items() if owner not in single}
        step = source.step if isinstance(source, Signal) else 1
        own_keys = {*grammar.brought_columns, *grammar.givens}
        return cls(labels, step, grammar.is_cyclic, labels.keys() - longer, own_keys)

    def read(self, record: object, pattern: Pattern) -> Annotation | None:
        """None for a bare record. `pattern` is what the grammar has read from it."""
        if not is_annotated(record):
            return None
        return self.read_over(record, token_bounds(pattern), SAMPLES in pattern.values)

    def read_over(self, record: object, bounds: TokenBounds, is_signal: bool = False) -> Annotation | None:
        """The same, from the start and the end of each token."""
        given = [key for key in ("spans", "tags") if key not in self.own_keys and _given(record, key) is not None]
        if not given:
            return None
        if given[0] == "spans":
            spans = [span._replace(label=self._label(span)) for span in marked_spans(record)]
            locator = _Locator(bounds, _text_length(record), self.step if is_signal else 1, self.is_cyclic)
            found = {locator.place_of(span): span for span in spans}
        else:
            places = self._tagged(_given(record, "tags"), bounds, self.step if is_signal else 1)
            found = {place: Marked(*extent_of(bounds, *place[:2]), place[2]) for place in places}
        ordered = sorted(found, key=lambda place: (place[0], -place[1], place[2]))
        _check_nesting(ordered, found)
        is_open = "partial" not in self.own_keys and is_partial(record)
        return Annotation(tuple(found[place] for place in ordered), tuple(ordered), is_open)

    @cached_property
    def _spelled(self) -> "_Spelled":
        return _Spelled(self.labels)

    def _label(self, span: Marked) -> str:
        return self._spelled.known(span.label, f"the span {span}")

    def _tagged(self, given: object, bounds: TokenBounds, step: int) -> Iterator[Place]:
        tags = given.split() if isinstance(given, str) else _listed(given, "tags")
        if step > 1 and bounds and len(tags) == bounds[-1][1]:  # one for each sample
            tags = [tags[(start + end - 1) // 2] for start, end in bounds]
        if len(tags) != len(bounds):
            raise ValueError(f"`tags` has {counted(len(tags), 'value')} for {counted(len(bounds), 'token')}")
        first = 0
        current = None
        is_closed = False
        for position, tag in enumerate([*tags, None]):
            prefix, label = self._tag(tag, position)
            if label != current or is_closed or prefix in ("B", "S", "U"):
                if current is not None:
                    yield first, position, current
                first = position
            current = label
            is_closed = prefix in ("E", "L", "S", "U") or (not prefix and label in self.one_token_labels)

    def _tag(self, tag: object, position: int) -> tuple[str, str | None]:
        """Its prefix in BIO form, and its label if it has one."""
        text = _label_text(tag, f"token {position + 1}: a tag")
        if self.labels is not None and text in self.labels:
            return "", text
        if text in ("", "O", "o", "_"):
            return "", None
        prefixed = _PREFIXED.fullmatch(text)
        prefix, label = prefixed.groups() if prefixed else ("", text)
        return prefix.upper(), self._spelled.known(label, f"token {position + 1}: the tag `{text:.40}`")


class _Spelled:
    def __init__(self, labels: Collection[str] | None) -> None:
        self.labels = labels
        self.find = class_finder(labels or ())

    def known(self, label: str, subject: str) -> str:
        """As the grammar spells it."""
        found = self.find(label) or label
        if self.labels is not None and found not in self.labels:
            parts = listing([f"`{each}`" for each in self.labels], "and", most=8)
            raise ValueError(f"{subject} has a label that the grammar lacks; its parts are {parts}")
        return found


class _Locator:
    """Finds the tokens of spans. A span may take in the space around its tokens."""

    def __init__(self, bounds: TokenBounds, text_length: int, step: int, is_cyclic: bool) -> None:
        self.length = max(text_length, max((end for _, end in bounds), default=0))
        self.step = step
        self.is_cyclic = is_cyclic
        self.is_in_order = is_in_order(bounds)
        shifts = [0, self.length] if is_cyclic else [0]
        self.starts = [start + shift for shift in shifts for start, _ in bounds]
        self.ends = [end + shift for shift in shifts for _, end in bounds]

    def place_of(self, span: Marked) -> Place:
        start, end, label = span
        if start >= end:
            raise ValueError(f"the span {span} is empty: its `end` is the place just past it")
        if not 0 <= start < self.length or end > self.length + start * self.is_cyclic:
            raise ValueError(f"the span {span} is out of range: the input goes from 0 to {self.length}")
        if not self.is_in_order:
            return self._among_sorted(span)
        first = bisect_left(self.starts, self._edge(span, start))
        past = bisect_right(self.ends, self._edge(span, end))
        if first >= past:
            reason = f"is too short for a `step` of {self.step}" if self.step > 1 else "has no token in it"
            raise ValueError(f"the span {span} {reason}")
        return first, past, label

    def _edge(self, span: Marked, place: int) -> int:
        token = bisect_right(self.ends, place)
        if token == len(self.ends) or self.starts[token] >= place:
            return place
        edges = self.starts[token], self.ends[token]
        nearest = min(edges, key=lambda edge: abs(edge - place))
        if abs(nearest - place) >= self.step:
            verb = "starts" if place == span.start else "ends"
            raise ValueError(f"the span {span} {verb} inside the token from {edges[0]} to {edges[1]}")
        return nearest

    def _among_sorted(self, span: Marked) -> Place:
        """Where `order by` has moved the tokens."""
        bounds = list(zip(self.starts, self.ends))
        inside = [i for i, (start, end) in enumerate(bounds) if start < span.end and end > span.start]
        is_whole = all(span.start <= bounds[i][0] and bounds[i][1] <= span.end for i in inside)
        if not inside or not is_whole or inside[-1] - inside[0] >= len(inside):
            raise ValueError(f"the span {span} is not whole tokens that follow each other once they are sorted")
        return inside[0], inside[-1] + 1, span.label


def _check_nesting(places: Sequence[Place], spans: Mapping[Place, Marked]) -> None:
    around: list[Place] = []
    for place in places:
        while around and around[-1][1] <= place[0]:
            around.pop()
        if around and around[-1][1] < place[1]:
            raise ValueError(f"the span {spans[place]} crosses the span {spans[around[-1]]}")
        around.append(place)


def _of_one_token(grammar: Grammar) -> set[str]:
    """The terminals, and the rules that only choose among such."""
    longer: set[str] = set()
    while True:
        found = {p.rule for p in grammar.productions.values() if len(p.symbols) != 1 or p.symbols[0] in longer}
        if found == longer:
            return {*grammar.terminals, *grammar.rules} - longer
        longer = found


def _given(record: object, key: str) -> object:
    """None also for an empty cell."""
    given = _KEYS.get(record, key)
    given = given.tolist() if hasattr(given, "tolist") else native_value(given)
    return None if isinstance(given, str) and not given.strip() else given


def _text_length(record: object) -> int:
    text = _TEXT_KEY.get(record, "text")
    return len(text) if isinstance(text, str) else 0


def _listed(given: object, key: str) -> Sequence[object]:
    if given is not None and not isinstance(given, list | tuple):
        raise ValueError(f"`{key}` must be a list, not {given!r:.40}")
    return given or ()


def _marked(span: object, number: int) -> Marked:
    if isinstance(span, Mapping):
        start, end, label = (_SPAN_KEYS.get(span, key) for key in Marked._fields)
    elif isinstance(span, list | tuple) and len(span) == 3:
        start, end, label = span
    else:
        start, end, label = (getattr(span, key, None) for key in Marked._fields)
    text = _label_text(label, f"span {number}: `label`")
    if start is None or end is None or not text:
        raise ValueError(f"span {number} must have a `start`, an `end` and a `label`")
    return Marked(_whole(start, f"span {number}: `start`"), _whole(end, f"span {number}: `end`"), text)


def _whole(given: object, subject: str) -> int:
    text = (label_text(given) or "").strip()
    if isinstance(given, bool) or not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise ValueError(f"{subject} must be a whole number, not {given!r:.40}")
    return int(text)


def _label_text(given: object, subject: str) -> str:
    if isinstance(given, Collection) and not isinstance(given, str):
        raise ValueError(f"{subject} must be text, not {given!r:.40}")
    text = (label_text(given) or "").strip()
    text.encode()  # half of a surrogate pair cannot be written to a grammar
    return text
