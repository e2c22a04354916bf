"""A module's public functions."""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from .batches import Batch, _answer, _batch
from .features import _LAZY_ATTRIBUTES, _LEAST_SQUARES, _MODEL, _SEVERAL
from .records import _identifier
from .results import Result
from .tables import _from_arrays
from .values import _log


def recognize(symbols: Any = None, **values: Any) -> Result:
    """Classifies one pattern. Each attribute is a list with an entry for each token. A malformed call is a ValueError."""
    result: Result = _MODEL.recognize(symbols, values)
    return result


def recognize_batch(records: Any) -> Batch:
    """Classifies dicts, or the rows of a pandas, Polars or Arrow table of list columns."""
    if hasattr(records, "to_pylist") or hasattr(records, "to_dicts"):
        records = records.to_pylist() if hasattr(records, "to_pylist") else records.to_dicts()
    if isinstance(records, dict | str):
        raise ValueError("`records` must be several records; `recognize` takes one")
    return _batch(records.to_dict("records") if hasattr(records, "to_dict") else list(records))


def recognize_arrays(codes: Any, offsets: Any, /, **columns: Any) -> Batch:
    """Classifies patterns `codes[offsets[i]:offsets[i + 1]]`. Codes index SYMBOLS; NaN in a column is no value."""
    if _SEVERAL:
        tables = [_from_arrays(engine.grammar, codes, offsets, columns) for engine in _MODEL.engines]
    else:
        tables = [_from_arrays(_MODEL.grammar, codes, offsets, columns)]
    return Batch(tables, [None] * (len(offsets) - 1), {})


def _log_priors(*engines: Any) -> list[tuple[int, float]]:
    priors = [each.get("prior", 1) for engine in engines for each in engine.grammar.statistics]
    if _LEAST_SQUARES:
        priors = [1] * len(priors)
    return [(k, _log(prior / math.fsum(priors))) for k, prior in enumerate(priors)]


def _parse_line(line: bytes) -> Any:
    """A record, or the result that says why the line is none."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        return Result.refused("invalid", f"this is not JSON: {getattr(error, 'msg', error)}")


def _answer_all(records: list[Any]) -> Iterable[Result]:
    if _LAZY_ATTRIBUTES and _MODEL.fewest_for_columns <= 1:
        return _batch(records)
    return map(_answer, records)


def _results(name: str, lines: Iterable[bytes], done: int = 0, chunk: int = 1) -> Iterator[Result]:
    """One result for each line of JSON that is not blank, after `done` earlier records."""
    numbered = (
        (number, _parse_line(line)) for number, line in enumerate(lines, 1) if line.strip(b" \t\r\n\xef\xbb\xbf")
    )
    while some := [pair for _, pair in zip(range(chunk), numbered)]:
        for (number, record), result in zip(some, _answer_all([record for _, record in some])):
            result, done = record if isinstance(record, Result) else result, done + 1
            result.id = _identifier(record.get("id") if isinstance(record, dict) else None, done)
            if result.status in ("invalid", "too_large"):
                result._extra = f"{name}:{number}: {result.message}"
            yield result


def _main(paths: list[str]) -> int:
    done = failed = 0
    try:
        for path in paths or ["-"]:
            with open(sys.stdin.fileno() if path == "-" else path, "rb") as file:
                for result in _results(path, file, done):
                    print(json.dumps(result.to_dict()))
                    done, failed = done + 1, failed or result.status in ("invalid", "too_large")
    except OSError as error:
        raise SystemExit(None if isinstance(error, BrokenPipeError) else f"error: {error}") from None
    return int(failed)
