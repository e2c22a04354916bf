"""Rolls up the rows of an automaton that differ only in the count of a bounded repeat. `runtime.unrolled` undoes it."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

LEGEND = "`R.a.x{#3}` has three elements of a bounded repeat. A row that begins with `n=2..9` stands for each such n."
_COUNT = re.compile(r"(?:(?<=\{#)|(?<=\}\.#))[1-9][0-9]*|(?<=\{#)0")


def rolled(rows: Iterable[Sequence[str]]) -> list[Sequence[str]]:
    counts: dict[str, list[int]] = {}
    """By the text of a row with `n` in it."""
    order: list[tuple[str, bool]] = []
    for row in rows:
        text = " ".join(row)
        own = _COUNT.search(row[0])
        if own is None or "#n" in text:
            order.append((text, False))
            continue
        pattern = _with_n(text, int(own[0]))
        if pattern not in counts:
            order.append((pattern, True))
        counts.setdefault(pattern, []).append(int(own[0]))
    return [each.split() for text, has_n in order for each in (_runs(text, counts[text]) if has_n else [text])]


def _with_n(text: str, n: int) -> str:
    names = {str(n): "n", str(n + 1): "n+1"}
    return _COUNT.sub(lambda count: names.get(count[0], count[0]), text)


def _runs(pattern: str, counts: list[int]) -> list[str]:
    rows = []
    for _, run in groupby(enumerate(sorted(counts)), lambda pair: pair[1] - pair[0]):
        first, *others = [count for _, count in run]
        alone = pattern.replace("#n+1", f"#{first + 1}").replace("#n", f"#{first}")
        rows.append(f"n={first}..{others[-1]} {pattern}" if others else alone)
    return rows
