# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The spans of a sequence that the rules allow, whatever their attributes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..batch.table import Table
from ..core.values import Array
from ..numerics.arrays import np
from ..streams.languages import OTHER_SYMBOL, Language


def allowed_spans(language: Language, table: Table, places: Array, longest: float) -> Iterator[tuple[int, Array, int]]:
    """Each length in turn, with the starts of such spans, and the steps that it took to find them.

    All starts move in lockstep. Those that have read alike share a state, which is followed once.
    """
    symbols = [symbol if symbol in language.named else OTHER_SYMBOL for symbol in table.vocabulary]
    distinct = list(number := {symbol: i for i, symbol in enumerate(dict.fromkeys(symbols))})
    codes = np.array([number[symbol] for symbol in symbols], int)[table.codes]
    # Any span may be a rotation, and a chart is for grammars that allow nearly everything.
    followers = () if language.is_cyclic or language.name == "chart" else language.followers
    starts, ids, states = np.arange(len(codes)), np.zeros(len(codes), int), [[each.first for each in followers]]
    for length in range(1, len(codes) + 1):
        going = np.flatnonzero(starts + length <= len(codes))
        going = going[places[starts[going] + length] - places[starts[going]] <= longest]
        starts = starts[going]
        pairs, ids = np.unique(ids[going] * len(distinct) + codes[starts + length - 1], return_inverse=True)
        following, ends, known = list[Any](), [False], dict[Any, int]()
        targets = np.full(len(pairs), -1)
        for i, pair in enumerate(pairs.tolist()):
            weights = language.by_symbol(distinct[pair % len(distinct)])
            state = [each.step(old, logs) for each, old, logs in zip(followers, states[pair // len(distinct)], weights)]
            if any(ahead := [each.ahead(new) for each, new in zip(followers, state)]) or not followers:
                targets[i] = known.setdefault(tuple(f.merged(new) for f, new in zip(followers, state)), len(known))
                if len(known) > len(following):
                    following.append(state)
                    ends.append(not followers or any("$" in reads for reads in ahead))
        ids, states = targets[ids], following
        starts, ids = starts[ids >= 0], ids[ids >= 0]
        if not len(starts):
            return
        yield length, starts[np.take(ends, ids + 1)], 5 * len(going) + 5000 * len(pairs) * (len(followers) + 1)
