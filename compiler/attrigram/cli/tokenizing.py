"""`attrigram tokens`."""

import json
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from attrigram import outputs
from attrigram.cli.common import DataFiles, ModelFile, chosen_records, load_model, refuse_table_name, writing
from attrigram.cli.data_options import Columns, Group, data_options
from attrigram.data.spellings import text_at
from attrigram.diagnostics import GrammarError, Report, listing
from attrigram.files import UserError, read_sources

_PICTURES = (".png", ".svg")
_ROWS, _MOST_ROWS = 8, 100
_RECORDS_FOR_CUTS = 200


def tokens_command(
    model: ModelFile,
    data: DataFiles = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A picture for FILE.png or FILE.svg, else JSON Lines.")
    ] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Only this record. May be repeated.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"At most so many records; for a picture, {_ROWS} by default.")
    ] = None,
    grammar: Annotated[str | None, typer.Option(help="Whose front end to run; by default, the first.")] = None,
    columns: Columns = None,
    group: Group = None,
) -> None:
    """Show what a front end makes of some inputs. The grammar need not be fitted, or have rules yet."""
    from attrigram.data import tokens
    from attrigram.data.records import STANDARD_INPUT, data_files, numbered_records
    from attrigram.report.token_pictures import Row, draw_tokens

    reading = data_options(columns, group)
    is_picture, paths = output is not None and output.suffix.lower() in _PICTURES, data or [STANDARD_INPUT]
    if is_picture and (limit or 0) > _MOST_ROWS:
        raise typer.BadParameter(f"a picture holds at most {_MOST_ROWS} records", param_hint="--limit")
    if output and not is_picture and output.suffix.lower() in (".jpg", ".jpeg", ".pdf", ".tif", ".tiff", ".gif"):
        raise typer.BadParameter("a picture is written as .png or .svg", param_hint="--output")
    refuse_table_name(output)
    reader = load_model(model) if model.suffix == ".py" else read_sources([model])
    records: Iterator[tuple[str, str, Any]] = numbered_records(data_files(paths, reader, reading))
    first = list(islice(records, _RECORDS_FOR_CUTS))
    front, failures = _front(model, grammar, [record for _, _, record in first]), 0
    chosen = chosen_records(chain(first, records), ids)
    with writing(output, outputs.PICTURE if is_picture else outputs.TOKENS, [model, *paths]) as file:
        rows = []
        for place, id_, record in islice(chosen, limit or (max(_ROWS, len(ids or ())) if is_picture else None)):
            label = text_at(record, "label")
            row = Row(id_ if label is None else f"{id_}, labelled {label}", "")
            try:
                row.reading = tokens.read(front, record)
                made = {} if is_picture else tokens.token_record(front, record, row.reading)
            except tokens.Unreadable as error:
                row.reading, failures = f"{place}: {error.args[1]}", failures + 1
                made = {"status": error.args[0], "message": row.reading}
                print(f"error: {row.reading}", file=sys.stderr)
            if is_picture:
                rows.append(row)
            else:
                file.write(json.dumps({"id": id_} | made | {"id": id_}) + "\n")
        if output and is_picture:
            canvas = draw_tokens(front, rows[:_MOST_ROWS])
            file.buffer.write(canvas.png() if output.suffix.lower() == ".png" else canvas.svg())
            if not limit and not ids and next(chosen, None):
                print(f"note: these are the first {_ROWS} records; choose others with --id or --limit", file=sys.stderr)
    if failures:
        raise typer.Exit(1)


def _front(model: Path, name: str | None, records: list[Any]) -> Any:
    from attrigram.data import tokens

    if model.suffix == ".py":
        fronts: dict[str, Any] = {each.name: each.front for each in load_model(model).grammars}
        return _named(fronts, name, model)._replace(wanted=tokens.EVERYTHING)
    from attrigram.model.build import build_model

    report = Report()
    grammars = build_model(read_sources([model]), report).grammars
    # Only a fault in the front end itself is in the way: the rest may still be unwritten.
    if any(not each.input and (each.name == name or not any(other.input for other in grammars)) for each in grammars):
        faults = [d for d in report.diagnostics if d.severity == "error" and d.code != "empty-grammar"]
        if faults:
            raise GrammarError(faults)
    steps = _named({each.name: each.input for each in grammars}, name, model).steps
    if any(node.kind == "free" for step in steps for argument in step.arguments.values() for node in argument.walk()):
        print("note: each `?` has its starting value here; `attrigram fit` may choose another", file=sys.stderr)
    return tokens.front_of(tokens.with_cuts(steps, records))


def _named(fronts: dict[str, Any], name: str | None, model: Path) -> Any:
    fronts = {key: front for key, front in fronts.items() if front}
    if not fronts:
        raise UserError(f"{model} has no front end: add a statement such as `input contour()`")
    if name is not None and name not in fronts:
        raise UserError(f"{model} has no grammar `{name}` with a front end; it has {listing(fronts)}")
    return fronts[name or next(iter(fronts))]
