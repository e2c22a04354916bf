"""Cross-validation: each part of the data is scored by a model that was fitted to the other parts."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace

from attrigram.data.records import field_of, read_records
from attrigram.diagnostics import Source
from attrigram.files import UserError
from attrigram.learn.fit import fit_text
from attrigram.learn.training import Progress
from attrigram.loading import loads
from attrigram.report.outcomes import Outcome, is_blank, outcomes


def deal(labels: list[str | None], count: int, seed: int) -> list[int]:
    """A fold for each record. Each class is dealt around like cards, so every fold has its share of it."""
    order = list(range(len(labels)))
    random.Random(seed).shuffle(order)
    order.sort(key=lambda i: (labels[i] is None, labels[i] or ""))
    return [position % count for _, position in sorted((i, position) for position, i in enumerate(order))]


def cross_validate(
    sources: list[Source], files: Iterable[tuple[str, Iterable[bytes]]], count: int, seed: int, progress: Progress
) -> tuple[list[Outcome], list[str]]:
    """An outcome for each record, in order, and the classes of all the fitted models."""
    held = [(name, list(lines)) for name, lines in files]
    lines = [line for _, each in held for line in each if not is_blank(line)]
    labels = [field_of(line, "label") for line in lines]
    if (labelled := len(labels) - labels.count(None)) < count:
        raise UserError(f"{count} folds need as many records with a `label`, but there are {labelled}")
    folds = deal(labels, count, seed)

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
        module = loads(fit(fold))
        classes |= dict.fromkeys(module.CLASSES)
        numbers = (i for i, each in enumerate(folds) if each == fold)
        for i, outcome in zip(numbers, outcomes(module, part(fold, inside=True), keep_misses=True)):
            found[i] = replace(outcome, id=field_of(lines[i], "id") or str(i + 1), fold=fold)
    return [found[i] for i in sorted(found)], list(classes)
