"""`attrigram eval`."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from attrigram.cli.common import DataFiles, ModelFile, load_model
from attrigram.data.records import STANDARD_INPUT, data_files
from attrigram.diagnostics import listing
from attrigram.files import UserError

if TYPE_CHECKING:
    from attrigram.report.outcomes import Outcome

_FAILURES_SHOWN = 5


def eval_command(
    model: ModelFile,
    data: DataFiles = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")] = False,
) -> None:
    """Measure accuracy and confusions on labelled records."""
    from attrigram.report.evaluation import evaluate
    from attrigram.report.outcomes import outcomes
    from attrigram.report.text import evaluation_text

    # What the grammar's own Python prints must not end up in the report.
    with redirect_stdout(sys.stderr):
        module = load_model(model)
        found, classes = list(outcomes(module, data_files(data or [STANDARD_INPUT]))), module.CLASSES
    failed = [each for each in found if each.status in ("invalid", "too_large")]
    for each in failed[:_FAILURES_SHOWN]:
        print(f"error: {each.message}", file=sys.stderr)
    report = evaluate(_labelled(found, classes), classes)
    print(json.dumps(report) if as_json else evaluation_text(report))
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
