"""Runs a module over labelled records, and keeps what an evaluation needs of each result."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from types import ModuleType
from typing import Any

from attrigram_templates.runtime.values import _log_sum

_CHUNK = 512
_BLANK = b" \t\r\n\xef\xbb\xbf"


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


def read_line(line: bytes) -> Any:
    """The record, or None. The module says what is wrong with a line that is none."""
    try:
        return json.loads(line) if line.strip(_BLANK) else None
    except (ValueError, RecursionError):
        return None


def label_of(record: Any) -> str | None:
    label = record.get("label") if isinstance(record, dict) else None
    return None if label is None else str(label)


def outcomes(module: ModuleType, files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[Outcome]:
    done = 0
    for name, lines in files:
        ours, theirs = tee(lines)
        truths = (label_of(read_line(line)) for line in ours if line.strip(_BLANK))
        for result, truth in zip(module._results(name, theirs, done, _CHUNK), truths):
            done += 1
            yield _outcome(result, truth, [prior for _, prior in module._PRIORS])


def _outcome(result: Any, truth: str | None, priors: Sequence[float]) -> Outcome:
    # From the logs, since a posterior that underflows to 0 still has a finite loss.
    scores = zip(result.log_likelihood.items(), priors)
    joint = {name: score + prior for (name, score), prior in scores if score is not None and prior > -math.inf}
    total = _log_sum(list(joint.values()))
    confidence = math.exp(max(joint.values()) - total) if joint else 0.0
    message = "" if result.status in ("accepted", "no_parse") else result.message
    loss = total - joint[truth] if truth in joint else math.inf
    return Outcome(result.id, truth, result.label, result.status, message, confidence, loss)
