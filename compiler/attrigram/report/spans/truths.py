"""The parts that a record marks, beside those that a model finds in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from attrigram.learn.annotations import Annotation, AnnotationReader, Marked, is_annotated, is_partial, marked_spans
from attrigram.modules import Attributes, LoadedModel
from attrigram_templates.runtime.batch.results import Batch
from attrigram_templates.runtime.core.grammar import Grammar
from attrigram_templates.runtime.core.records import read_record
from attrigram_templates.runtime.core.values import Record, Refusal
from attrigram_templates.runtime.parts.units import SAMPLES, TokenBounds, extent_of, token_bounds

_PLAIN_SPAN = itemgetter(*Marked._fields)


class Truth(NamedTuple):
    spans: Sequence[Marked]
    is_partial: bool = False
    fault: str = ""
    """What is wrong with the annotation. Its spans then stand as they are written, so a bad one is a miss."""
    is_lost: bool = False
    """Whether they could not even be read."""


def part_labels(model: LoadedModel) -> list[str]:
    """Those of `parts` statements. Nobody marks motifs, so they are not judged."""
    return list(dict.fromkeys(label for grammar in model.grammars for label in grammar.parts.values()))


def found_by_row(batch: Batch[Attributes]) -> list[list[Marked]]:
    """A pattern that gets no label has none."""
    columns = batch.spans
    is_judged = np.isin(columns.labels, part_labels(batch.model))
    kept = is_judged[columns.label_index] & (batch.label_index[columns.row] >= 0)
    spans = list(map(Marked, columns.start[kept].tolist(), columns.end[kept].tolist(), columns.label[kept].tolist()))
    edges = columns.row[kept].searchsorted(np.arange(len(batch) + 1)).tolist()
    return [spans[first:past] for first, past in pairwise(edges)]


class TruthReader:
    def __init__(self, model: LoadedModel) -> None:
        self.grammar = next(grammar for grammar in model.grammars if grammar.parts)
        self.reader = replace(AnnotationReader.of(self.grammar), labels=dict.fromkeys(part_labels(model)))
        self.any_label = replace(self.reader, labels=None)

    def read(self, record: Record | ValueError, found: Sequence[Marked] = ()) -> Truth | None:
        """None for a bare record. Spans that equal the `found` ones need no check against the tokens."""
        if isinstance(record, ValueError) or not is_annotated(record):
            return None
        with suppress(KeyError, TypeError, ValueError):
            if found and list(map(_PLAIN_SPAN, record["spans"])) == found:
                return Truth(found, is_partial(record))
        try:
            bounds, is_signal = _bounds_of(self.grammar, record)
        except (ValueError, Refusal):  # its result says why
            return _as_written(record, "")
        try:
            return _truth_of(self.reader.read_over(record, bounds, is_signal), bounds, is_signal)
        except ValueError as error:
            fault = str(error)
        with suppress(ValueError):
            return _truth_of(self.any_label.read_over(record, bounds, is_signal), bounds, is_signal, fault)
        return _as_written(record, fault)


def _bounds_of(grammar: Grammar, record: Record) -> tuple[TokenBounds, bool]:
    """It works out no features unless they may move the tokens."""
    features = grammar.features
    if features and not features.order and not features.text:
        grammar = features.source
    elif features and not features.order and features.text and record.get("symbols") is None:
        text = record.get("text")
        if isinstance(text, str):
            return features.text.text_of(text).offsets, False
    pattern = read_record(grammar, record)
    return token_bounds(pattern), SAMPLES in pattern.values


def _truth_of(annotation: Annotation | None, bounds: TokenBounds, is_signal: bool, fault: str = "") -> Truth | None:
    """Space around a span's tokens is no part of it. The ends in a signal stay where they were marked."""
    if annotation is None:
        return None
    if is_signal:
        return Truth(annotation.spans, annotation.is_partial, fault)
    spans = [Marked(*extent_of(bounds, first, past), label) for first, past, label in annotation.places]
    return Truth(spans, annotation.is_partial, fault)


def _as_written(record: Record, fault: str) -> Truth:
    with suppress(ValueError):
        spans = marked_spans(record)
        if spans:
            return Truth(spans, is_partial(record), fault)
    return Truth([], False, fault, is_lost=True)
