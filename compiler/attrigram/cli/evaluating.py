"""`attrigram eval`."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from attrigram import outputs
from attrigram.cli.common import DataFiles, ModelFile, load_model, writing
from attrigram.cli.data_options import Columns, Group, data_options
from attrigram.cli.progress import ProgressBar
from attrigram.diagnostics import listing
from attrigram.files import UserError, read_sources
from attrigram_templates.runtime.core.results import FAILURES

if TYPE_CHECKING:
    from attrigram.report.outcomes import Outcome

_FAILURES_SHOWN = 5


def eval_command(
    model: ModelFile,
    data: DataFiles = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")] = False,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate a grammar that has still to be fitted, in so many parts.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Shuffles the records for --folds.")] = 0,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write an HTML page: the confusions and the worst mistakes."),
    ] = None,
    columns: Columns = None,
    group: Group = None,
) -> None:
    """Measure accuracy and confusions on labelled records."""
    from attrigram.data.records import STANDARD_INPUT, data_files
    from attrigram.report.evaluation import evaluate
    from attrigram.report.outcomes import outcomes
    from attrigram.report.text import evaluation_text

    reading = data_options(columns, group)
    if folds and model.suffix == ".py":
        raise typer.BadParameter("it needs a grammar (.asg) to fit, not a module", param_hint="--folds")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the report is a page: give it a name that ends in .html", param_hint="--report")
    paths = data or [STANDARD_INPUT]
    inputs = [model, *paths]
    outputs.check_redirect(inputs)
    # What the grammar's own Python prints must not end up in the report.
    with writing(report, outputs.PAGE, inputs) as page, redirect_stdout(sys.stderr):
        if folds:
            from attrigram.report.folds import cross_validate

            with ProgressBar() as progress:
                sources = read_sources([model])
                found, classes = cross_validate(sources, data_files(paths, sources, reading), folds, seed, progress)
        else:
            module = load_model(model, of_any_version=not report)
            found, classes = (
                list(outcomes(module, data_files(paths, module, reading), bool(report))),
                list(module.classes),
            )
        failed = [each for each in found if each.status in FAILURES]
        for each in failed[:_FAILURES_SHOWN]:
            print(f"error: {each.message}", file=sys.stderr)
        labelled = _labelled(found, classes)
        figures = evaluate(labelled, classes)
        if report:
            from attrigram.report.evaluation_page import evaluation_page

            page.write(evaluation_page(model.name, figures, labelled))
    # Only now, so that the page is whole even if nobody reads standard output.
    with suppress(BrokenPipeError):
        print(json.dumps(figures) if as_json else evaluation_text(figures))
    if failed:
        raise UserError(f"{len(failed):,} of {len(found):,} records could not be scored, and count as unrecognized")


def _labelled(found: Sequence["Outcome"], classes: Sequence[str]) -> list["Outcome"]:
    """A broken record counts even if its label is lost, or damaged data would raise the accuracy."""
    truths = {each.truth for each in found} - {None}
    if not truths:
        raise UserError("no record has a `label` to compare with" if found else "there are no records")
    kept = [each for each in found if each.truth is not None or each.status == "invalid"]
    if len(kept) < len(found):
        print(f"warning: left out {len(found) - len(kept):,} of {len(found):,} records: no `label`", file=sys.stderr)
    if unknown := sorted(map(repr, truths - set(classes))):
        print(f"warning: the model has no class {listing(unknown, 'or')}, so those are never right", file=sys.stderr)
    return kept
