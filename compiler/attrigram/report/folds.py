"""Cross-validation: each part of the data is scored by a model that was fitted to the other parts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from attrigram.data.records import field_of, parsed, read_records
from attrigram.diagnostics import Source
from attrigram.files import UserError
from attrigram.learn.annotations import is_annotated
from attrigram.learn.examples import label_of
from attrigram.learn.fit import fit_text
from attrigram.learn.folds import FOR_TESTING, copies, dealt, numbered
from attrigram.learn.front_ends import starting_front_ends
from attrigram.learn.problem import fingerprints
from attrigram.learn.training import Progress
from attrigram.learn.twins import with_one_label_spelling
from attrigram.modules.loading import model_of_grammar
from attrigram.report.leaks import check_fields, check_unfitted
from attrigram.report.outcomes import Outcome, is_blank, outcomes


def _folds(labels: list[str | None], patterns: list[bytes | int], count: int, seed: int) -> list[int]:
    names = sorted(set(labels), key=lambda label: (label is None, label or ""))
    index = {label: k for k, label in enumerate(names)}
    classes = np.array([index[label] for label in labels])
    originals = copies(classes, numbered(patterns), FOR_TESTING)
    distinct = len({original for original, label in zip(originals.tolist(), labels) if label is not None})
    if distinct < count:
        raise UserError(f"{count} folds need as many different records, but all are copies of {distinct}")
    return list(dealt(classes, originals, count, seed).tolist())


def cross_validate(
    sources: list[Source], files: Iterable[tuple[str, Iterable[bytes]]], count: int, seed: int, progress: Progress
) -> tuple[list[Outcome], list[str]]:
    """An outcome for each record, in order, and the classes of all the fitted models."""
    held = [(name, list(lines)) for name, lines in files]
    lines = [line for _, each in held for line in each if not is_blank(line)]
    labels = list(map(label_of, with_one_label_spelling([parsed(bytes(line)) for line in lines])))
    records = list(read_records(held)[1])
    # Records that mark only their parts are dealt as one class.
    labels = ["" if label is None and is_annotated(record) else label for label, record in zip(labels, records)]
    if (labelled := len(labels) - labels.count(None)) < count:
        wanted = "`spans` or `tags`" if "" in labels else "a `label`"
        raise UserError(f"{count} folds need as many records with {wanted}, but there are {labelled}")
    check_unfitted(sources)
    folds = _folds(labels, fingerprints(starting_front_ends(sources, records), records), count, seed)

    def part(fold: int, inside: bool) -> Iterator[tuple[str, list[bytes]]]:
        """The other records become blank lines, so that messages keep their line numbers."""
        kept = ((each == fold) == inside for each in folds)
        return ((name, [line if not is_blank(line) and next(kept) else b"" for line in each]) for name, each in held)

    def fit(fold: int) -> str:
        def show(stage: str, share: float) -> None:
            progress(f"fold {fold + 1} of {count}: {stage}", (fold + share) / count)

        return fit_text(sources, read_records(part(fold, inside=False))[1], progress=show).text

    found: dict[int, Outcome] = {}
    classes: dict[str, None] = {}
    for fold in range(count):
        text = fit(fold)
        if fold == 0:
            check_fields(text, records)
        model = model_of_grammar(text)
        classes |= dict.fromkeys(model.classes)
        numbers = (i for i, each in enumerate(folds) if each == fold)
        for i, outcome in zip(numbers, outcomes(model, part(fold, inside=True), keep_misses=True, is_part=True)):
            found[i] = replace(outcome, id=field_of(lines[i], "id") or str(i + 1), fold=fold)
    return [found[i] for i in sorted(found)], list(classes)
