# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Finds the occurrences of the classes in a long sequence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from ..batch.results import Batch, batch_of
from ..core.results import Result
from ..core.values import Array
from ..flags import HAS_FRONT_ENDS, HAS_SIGNALS
from ..numerics.arrays import np
from .search import ScanOptions, Search
from .signal_search import SignalSearch

if TYPE_CHECKING:
    from ..core.model import Model


class Occurrence(Result[Any]):
    """The result for one `span`. Its `score` is the log odds of its best class against the background."""

    def __init__(self, result: Result[Any], span: tuple[int, int], score: float) -> None:
        vars(self).update(vars(result))
        self.span, self.score = span, score

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "span": list(self.span), "score": self.score} | super().to_dict()


class Occurrences(Sequence[Occurrence]):
    """In order. `spans` and `scores` are arrays, `batch` has the results, and `background` is the one used."""

    def __init__(self, spans: Array, scores: Array, batch: Batch[Any], background: dict[str, Any]) -> None:
        self.spans, self.scores, self.batch, self.background = spans, scores, batch, background

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i := range(len(self))[i], range):
            return [self[j] for j in i]
        return Occurrence(self.batch[i], tuple(self.spans[i].tolist()), float(self.scores[i]))

    def __repr__(self) -> str:
        return f"Occurrences({self[:3]}{f' and {len(self) - 3} more' * (len(self) > 3)})"

    def to_record(self) -> dict[str, Any]:
        """The occurrences as the tokens of a pattern, for another grammar. A rejected one has the symbol `?`."""
        return as_tokens(list(self))


def as_tokens(found: list[Occurrence]) -> dict[str, Any]:
    tokens, before = [], (math.nan, 0)
    for each in found:
        (start, end), interval = each.span, None if before[1] == 0 else each.span[0] - before[0]
        places = {"start": start, "end": end, "length": end - start, "gap": start - before[1], "interval": interval}
        tokens.append({"symbols": each.label or "?"} | places | {"score": each.score} | each.attributes)
        before = each.span
    names = dict.fromkeys(["symbols", *(name for token in tokens for name in token)])
    return {name: [token.get(name) for token in tokens] for name in names}


def check_scan_options(wishes: ScanOptions) -> None:
    if not isinstance(wishes.threshold, Real) or not math.isfinite(wishes.threshold):
        raise ValueError(f"`threshold` must be a finite number, not {wishes.threshold!r:.40}")
    for name in "shortest", "longest", "stride":
        if (value := getattr(wishes, name)) is not None and (not isinstance(value, Integral) or int(value) < 1):
            raise ValueError(f"`{name}` must be a whole number from 1, not {value!r:.40}")
    if (wishes.shortest or 1) > (wishes.longest or math.inf):
        raise ValueError("`shortest` is more than `longest`")


def scan_record(model: Model[Any], record: dict[str, Any], wishes: ScanOptions) -> Occurrences:
    check_scan_options(wishes)
    with np.errstate(all="ignore"):
        searches = [_search(language, record, wishes) for language in model.languages]
        found = _heaviest_apart(np.hstack([np.zeros((3, 0)), *(b for each in searches for b in each.scored())]), wishes)
    used = {
        part: {n: x for each in searches for n, x in each.background[part].items()} for part in searches[0].background
    }
    for part in "tokens", "flat":
        if extra := [name for name in (wishes.background or {}).get(part, ()) if name not in used[part]]:
            raise ValueError(f"the background's `{part}` has `{extra[0]}`, but can have only {list(used[part])}")
    starts, ends = spans = found[:2].astype(int)
    if HAS_SIGNALS and isinstance(searches[0], SignalSearch):
        records = [record | {"id": None, "signal": searches[0].samples[start:end]} for start, end in spans.T]
        return Occurrences(spans.T, found[2], batch_of(model, records), used)
    tables = [search.cut(starts, ends)[0] for search in searches if len(starts)]
    return Occurrences(spans.T, found[2], Batch(model, tables, [None] * len(starts), {}), used)


def _search(language: Any, record: dict[str, Any], wishes: ScanOptions) -> Search:
    if HAS_FRONT_ENDS:
        key = language.grammar.front and language.grammar.front.key(record, language.grammar.columns)
        if HAS_SIGNALS and key == "signal":
            return SignalSearch(language, record, wishes)
        if key:
            raise ValueError(f"a scan reads tokens or a `signal`, not `{key}`")
    if wishes.stride:
        raise ValueError("`stride` is for a `signal`, and this sequence has tokens")
    return Search(language, record, wishes)


def _heaviest_apart(found: Array, wishes: ScanOptions) -> Array:
    """Of some spans with scores, those that do not overlap and exceed the threshold by the most in all."""
    found = found[:, np.lexsort((-found[0], found[1]))]
    earlier = np.searchsorted(found[1], found[0], "right").tolist()  # how many end before each begins
    totals, chosen, count = [0.0], [], len(earlier)
    for gain, before in zip((found[2] - wishes.threshold).tolist(), earlier):
        totals.append(total if (total := totals[before] + gain) > totals[-1] + 1e-9 else totals[-1])
    while count:
        if totals[count] > totals[count - 1]:
            chosen.append(count - 1)
        count = earlier[count - 1] if totals[count] > totals[count - 1] else count - 1
    return found[:, chosen[::-1]]
