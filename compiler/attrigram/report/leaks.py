"""What would make cross-validation claim an accuracy that new records will not see."""

from collections.abc import Mapping, Sequence

import numpy as np

from attrigram.diagnostics import Report, Source, listing
from attrigram.files import UserError, source_of
from attrigram.learn.examples import label_of
from attrigram.learn.numbering import numbers_the_records
from attrigram.learn.numbers import Numbers
from attrigram.learn.refitting import is_inferred
from attrigram.model.build import build_model
from attrigram.model.grammar import Grammar

_ADVICE = "Run `eval` without `--folds` on other records"


def check_unfitted(sources: list[Source]) -> None:
    """No fold can unlearn what is written in the grammar."""
    cause = "may have been learned from the records that the folds would hold out"
    if is_inferred(sources):
        raise UserError(f"this grammar was inferred, so its rules and numbers {cause}. {_ADVICE}")
    model = build_model(sources, Report(), to_fit=True)
    free = sum(_count_by_class(grammar, model.decide, refit=False) for grammar in model.grammars)
    written = sum(_count_by_class(grammar, model.decide, refit=True) for grammar in model.grammars) - free
    has_classes = sum(len(grammar.classes) for grammar in model.grammars) > 1
    if written > 2 * free and (has_classes or any(grammar.parts for grammar in model.grammars)):
        owner = "this grammar's classes" if has_classes else "this grammar"
        raise UserError(
            f"the numbers of {owner} are written already, and {cause}."
            f" {_ADVICE}, or give the grammar with `?` as it was before it was fitted"
        )


def _count_by_class(grammar: Grammar, decide: str, refit: bool) -> int:
    """The numbers to be fitted that each class has for itself, or with `parts`, all of them."""
    numbers = Numbers(grammar, decide, refit)
    laws = [law for law in numbers.laws if grammar.parts or grammar.is_per_class(law.density.span)]
    parameters = [parameter for law in laws for parameter in law.general.every_parameter()]
    parameters += [choice.shares.parameter for choice in numbers.choices if len(choice.classes) == 1]
    return sum(int(np.count_nonzero(parameter.modes)) for parameter in parameters)


def check_fields(fitted: str, records: Sequence[object]) -> None:
    """Refuses a fitted grammar that has a density on a field that only numbers the records."""
    grammars = build_model([source_of(fitted, "<fold>")], Report()).grammars
    scored = {name for grammar in grammars for site in grammar.sites.values() for name in site.attributes}
    readable = [record for record in records if isinstance(record, Mapping)]
    labels = [label_of(record) for record in readable]
    if found := [f"`{name}`" for name in sorted(scored) if numbers_the_records(name, readable, labels)]:
        raise UserError(
            f"the grammar scores {listing(found)}, whose values only number these records, as a running number or"
            f" a time stamp does, so folds would flatter it. {_ADVICE}, or take that out of the grammar"
        )
