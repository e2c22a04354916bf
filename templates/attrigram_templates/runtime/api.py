"""A module's public functions."""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from .batches import Batch, _answer, _arrow_batch, _batch
from .features import _FULL, _IMAGES, _INK, _LAZY_ATTRIBUTES, _LEAST_SQUARES, _MODEL, _SEVERAL
from .fronts import _beside
from .images import _lacking_libraries
from .results import Result
from .tables import _from_arrays
from .values import _log


def recognize(symbols: Any = None, **values: Any) -> Result:
    """Classifies one pattern. An attribute is a list with an entry for each token. Raises ValueError if malformed."""
    return _MODEL.recognize(symbols, values)  # type: ignore[no-any-return]


def recognize_batch(records: Any) -> Batch:
    """Classifies dicts, or the rows of a pandas, Polars or Arrow table of list columns."""
    if _FULL and hasattr(records, "schema") and (hasattr(records, "to_pylist") or hasattr(records, "to_dicts")):
        return _arrow_batch(records)
    if _FULL and hasattr(records, "notna"):  # pandas has NaN or NA for a cell without a list
        records = records.astype(object).where(records.notna(), None)
    records = getattr(records, "to_pylist", getattr(records, "to_dicts", lambda: records))()
    if isinstance(records, dict | str):
        raise ValueError("`records` must be several records; `recognize` takes one")
    return _batch(records.to_dict("records") if hasattr(records, "to_dict") else list(records))


def recognize_arrays(codes: Any, offsets: Any, /, **columns: Any) -> Batch:
    """Classifies patterns `codes[offsets[i]:offsets[i + 1]]`. Codes index SYMBOLS; NaN in a column is no value."""
    if _SEVERAL:
        tables = [_from_arrays(engine.grammar, codes, offsets, columns) for engine in _MODEL.engines]
        return Batch(tables, [None] * (len(offsets) - 1), {})
    else:
        return Batch([_from_arrays(_MODEL.grammar, codes, offsets, columns)], [None] * (len(offsets) - 1), {})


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


def _results(name: str, lines: Iterable[bytes], done: int = 0, chunk: int = 1) -> Iterator[Result]:
    """One result for each line of JSON that is not blank, after `done` earlier records."""
    numbered = ((i, _parse_line(line)) for i, line in enumerate(lines, 1) if line.strip(b" \t\r\n\xef\xbb\xbf"))
    if _IMAGES or _INK:
        numbered = ((i, _beside(record, name)) for i, record in numbered)
    if _LAZY_ATTRIBUTES:
        chunks = iter(lambda: list(islice(numbered, chunk if _MODEL.fewest_for_columns <= 1 else 1)), [])
        answered = (pair for some in chunks for pair in zip(some, _answer_all([record for _, record in some])))
    else:
        answered = (((line, record), _answer(record)) for line, record in numbered)
    for number, ((line, record), result) in enumerate(answered, done + 1):
        result = record if isinstance(record, Result) else result
        result.id = str(number if not isinstance(record, dict) or record.get("id") is None else record["id"])
        if result.status in ("invalid", "too_large"):
            result._extra = f"{name}:{line}: {result.message}"
        yield result


def _answer_all(records: list[Any]) -> Iterable[Result]:
    return _batch(records) if len(records) > 1 else map(_answer, records)


def _main(paths: list[str]) -> int:
    done = failed = 0
    if _FULL and {"-h", "--help"}.intersection(paths):
        print(
            f"usage: python {sys.argv[0]} [DATA.jsonl ...]\nPrints a line of JSON for each record, of stdin by default."
        )
        return 0
    if _IMAGES and (lacking := _lacking_libraries()):
        raise SystemExit(f"error: {lacking}")
    try:
        for path in paths or ["-"]:
            with open(sys.stdin.fileno() if path == "-" else path, "rb") as file:
                for result in _results(path, file, done):
                    print(json.dumps(result.to_dict()))
                    done, failed = done + 1, failed or result.status in ("invalid", "too_large")
    except OSError as error:
        raise SystemExit(None if isinstance(error, BrokenPipeError) else f"error: {error}") from None
    return int(failed)
