"""`attrigram run`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from enum import StrEnum
from typing import Annotated, Any

import typer

from attrigram.cli.common import DataFiles, ModelFile, Output, load_model, writing
from attrigram.data import objects
from attrigram.data.records import STANDARD_INPUT, data_files, module_results
from attrigram.data.results import as_record, write_csv, write_jsonl, write_table

_CHUNK = 512


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def run_command(
    model: ModelFile,
    data: DataFiles = None,
    format: Annotated[
        Format | None, typer.Option(help="By default: a table on a terminal, CSV for -o FILE.csv, else JSON Lines.")
    ] = None,
    output: Output = None,
    tree: Annotated[bool, typer.Option("--tree", help="Add the winning class's heaviest parse tree.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Add the number of parses.")] = False,
    each_object: Annotated[
        bool, typer.Option("--each-object", help="Answer for every object in a picture, with its position.")
    ] = False,
) -> None:
    """Classify patterns: one result for each record, in input order."""
    if count:
        sys.set_int_max_str_digits(0)  # a count can have any number of digits; Python's limit keeps reading quick
    paths, statuses = data or [STANDARD_INPUT], Counter[str]()
    # What the grammar's own Python prints must not end up among the results.
    with writing(output, [model, *paths]) as file, redirect_stdout(sys.stderr):
        module = load_model(model)
        engines = getattr(module._MODEL, "engines", [module._MODEL])
        attributes = list(dict.fromkeys(name for engine in engines for name in engine.grammar.attributes))

        def records() -> Iterator[dict[str, Any]]:
            for result, position in objects.each_object(module, data_files(paths, module)) if each_object else ():
                statuses[result.status] += 1
                yield as_record(result, count, tree) | position
            for name, lines in () if each_object else data_files(paths, module):
                for result in module_results(
                    module, name, lines, statuses.total(), 1 if name == "<stdin>" and file.isatty() else _CHUNK
                ):
                    statuses[result.status] += 1
                    yield as_record(result, count, tree)

        if format is Format.csv or (format is None and output and output.suffix.lower() == ".csv"):
            write_csv(records(), file, attributes)
        elif format is Format.table or (format is None and file.isatty()):
            write_table(records(), file, attributes)
        else:
            write_jsonl(records(), file)
    if not statuses:
        print("warning: there are no records", file=sys.stderr)
    if failed := [f"{statuses[status]} {status}" for status in ("invalid", "too_large") if statuses[status]]:
        print(f"error: {' and '.join(failed)} of {statuses.total()}: each result's `message` says why", file=sys.stderr)
        raise typer.Exit(1)
