"""Runs a module over labelled records, and keeps what an evaluation needs of each result."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee
from types import ModuleType
from typing import Any

from attrigram.data.records import module_results
from attrigram_templates.runtime.values import _log_sum

_CHUNK = 512


@dataclass(frozen=True)
class Outcome:
    id: str
    truth: str | None
    label: str | None
    status: str
    message: str
    """For a record that is rejected, invalid or too large."""
    confidence: float
    """The posterior of the winner."""
    loss: float
    """Minus the log posterior of the true class."""
    fold: int | None = None
    source: tuple[ModuleType, str, bytes] | None = None
    """For a miss, if that was asked for: the module, the file's name and the record's line."""


def is_blank(line: bytes) -> bool:
    return not line.strip(b" \t\r\n\xef\xbb\xbf")


def field_of(line: bytes, key: str) -> str | None:
    """A record's `label` or `id`. The module says what is wrong with a line that is no record."""
    try:
        value = json.loads(line).get(key)
    except (AttributeError, ValueError, RecursionError):
        return None
    return None if value is None else str(value)


def outcomes(
    module: ModuleType, files: Iterable[tuple[str, Iterable[bytes]]], keep_misses: bool = False
) -> Iterator[Outcome]:
    done = 0
    for name, lines in files:
        ours, theirs = tee(lines)
        records = (line for line in ours if not is_blank(line))
        for result, line in zip(module_results(module, name, theirs, done, _CHUNK), records):
            done += 1
            found = _outcome(result, field_of(line, "label"), [prior for _, prior in module._PRIORS])
            is_kept = keep_misses and (found.label is None or found.label != found.truth)
            yield replace(found, source=(module, name, line)) if is_kept else found


def _outcome(result: Any, truth: str | None, priors: Sequence[float]) -> Outcome:
    # From the logs, since a posterior that underflows to 0 still has a finite loss.
    scores = zip(result.log_likelihood.items(), priors)
    joint = {name: score + prior for (name, score), prior in scores if score is not None and prior > -math.inf}
    total = _log_sum(list(joint.values()))
    confidence = math.exp(max(joint.values()) - total) if joint else 0.0
    message = "" if result.status in ("accepted", "no_parse") else result.message
    loss = total - joint[truth] if truth in joint else math.inf
    return Outcome(result.id, truth, result.label, result.status, message, confidence, loss)
