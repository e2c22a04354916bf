# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Finds the occurrences of the classes in a long sequence."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, cast

from ..batch.results import Batch, batch_of
from ..core.results import Result
from ..core.values import Record
from ..flags import HAS_FRONT_ENDS, HAS_SIGNALS
from ..numerics.arrays import Floats, Integers, np
from .background import Background
from .search import ScanOptions, Search
from .signal_search import SignalSearch

if TYPE_CHECKING:
    from ..core.model import Model
    from ..streams.languages import Language

_LEAST_GAIN = 1e-9  # less is rounding
_OCCURRENCES_SHOWN = 3


class Occurrence(Result[Any]):
    """The result for one `span`. Its `score` is the log odds of its best class against the background."""

    def __init__(self, result: Result[Any], span: tuple[int, int], score: float) -> None:
        vars(self).update(vars(result))
        self.span = span
        self.score = score

    def to_dict(self) -> dict[str, object]:
        return {"id": self.id, "span": list(self.span), "score": self.score, **super().to_dict()}


class Occurrences(Sequence[Occurrence]):
    """In order. `spans` and `scores` are arrays, `batch` has the results, and `background` is the one used."""

    def __init__(self, spans: Integers, scores: Floats, batch: Batch[Any], background: Background) -> None:
        self.spans = spans
        self.scores = scores
        self.batch = batch
        self.background = background

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: int | slice) -> Any:  # an occurrence, or a list of them for a slice
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        start, end = self.spans[index].tolist()
        return Occurrence(self.batch[index], (start, end), float(self.scores[index]))

    def __repr__(self) -> str:
        more = len(self) - _OCCURRENCES_SHOWN
        return f"Occurrences({self[:_OCCURRENCES_SHOWN]}{f' and {more} more' if more > 0 else ''})"

    def to_record(self) -> dict[str, list[object]]:
        """The occurrences as the tokens of a pattern, for another grammar. A rejected one has the symbol `?`."""
        return as_tokens(list(self))


def as_tokens(found: list[Occurrence]) -> dict[str, list[object]]:
    tokens = []
    for before, each in zip([None, *found], found):
        start, end = each.span
        token: dict[str, object] = {"symbols": each.label or "?", "start": start, "end": end, "length": end - start}
        token["gap"] = start - before.span[1] if before else start
        token["interval"] = start - before.span[0] if before else None
        tokens.append({**token, "score": each.score, **each.attributes})
    names = dict.fromkeys(["symbols", *(name for token in tokens for name in token)])
    return {name: [token.get(name) for token in tokens] for name in names}


def check_scan_options(options: ScanOptions) -> None:
    if not isinstance(options.threshold, Real) or not math.isfinite(options.threshold):
        raise ValueError(f"`threshold` must be a finite number, not {options.threshold!r:.40}")
    for name, value in ("shortest", options.shortest), ("longest", options.longest), ("stride", options.stride):
        if value is not None and (not isinstance(value, Integral) or int(value) < 1):
            raise ValueError(f"`{name}` must be a whole number from 1, not {value!r:.40}")
    if (options.shortest or 1) > (options.longest or math.inf):
        raise ValueError("`shortest` is more than `longest`")


def scan_record(model: Model[Any], record: Record, options: ScanOptions) -> Occurrences:
    check_scan_options(options)
    with np.errstate(all="ignore"):
        searches = [_search(language, record, options) for language in model.languages]
        blocks = [block for search in searches for block in search.scored()]
        found = _heaviest_apart(np.hstack([np.zeros((3, 0)), *blocks]), options.threshold)
    background = _used_background(searches, options)
    spans = found[:2].astype(int)
    starts, ends = spans
    if HAS_SIGNALS and isinstance(searches[0], SignalSearch):
        records = [{**record, "id": None, "signal": searches[0].samples[start:end]} for start, end in spans.T]
        return Occurrences(spans.T, found[2], batch_of(model, records), background)
    tables = [search.cut(starts, ends)[0] for search in searches if len(starts)]
    return Occurrences(spans.T, found[2], Batch(model, tables, [None] * len(starts), {}), background)


def _search(language: Language, record: Record, options: ScanOptions) -> Search:
    if HAS_FRONT_ENDS and language.grammar.front:
        key = language.grammar.front.key(record, language.grammar.brought_columns)
        if HAS_SIGNALS and key == "signal":
            return SignalSearch(language, record, options)
        if key:
            raise ValueError(f"a scan reads tokens or a `signal`, not `{key}`")
    if options.stride:
        raise ValueError("`stride` is for a `signal`, and this sequence has tokens")
    return Search(language, record, options)


def _used_background(searches: list[Search], options: ScanOptions) -> Background:
    """That of all the grammars. It refuses a stated part that none of them has."""
    used: Background = {"symbols": {}, "tokens": {}, "flat": {}}
    for search in searches:
        used["symbols"].update(search.background["symbols"])
        used["tokens"].update(search.background["tokens"])
        used["flat"].update(search.background["flat"])
    stated = cast("Mapping[str, Mapping[str, object]]", options.background or {})
    for part, known in ("tokens", list(used["tokens"])), ("flat", list(used["flat"])):
        for name in stated.get(part, ()):
            if name not in known:
                raise ValueError(f"the background's `{part}` has `{name}`, but can have only {known}")
    return used


def _heaviest_apart(found: Floats, threshold: float) -> Floats:
    """Weighted interval scheduling: the spans that do not overlap and exceed the threshold by the most in all."""
    found = found[:, np.lexsort((-found[0], found[1]))]
    earlier = np.searchsorted(found[1], found[0], "right").tolist()  # how many end before each begins
    totals = [0.0]
    for gain, before in zip((found[2] - threshold).tolist(), earlier):
        total = totals[before] + gain
        totals.append(total if total > totals[-1] + _LEAST_GAIN else totals[-1])
    chosen = []
    count = len(earlier)
    while count:
        count -= 1
        if totals[count + 1] > totals[count]:
            chosen.append(count)
            count = earlier[count]
    return found[:, chosen[::-1]]
