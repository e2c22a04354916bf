"""Fits a grammar's text, and reads back the numbers that were written."""

import attrigram
from attrigram.files import source_of
from attrigram.learn.fit import fit_text


def fit(text, records, **options):
    return fit_text([source_of(text, "g.asg")], records, **options)


def numbers(text):
    """Each class's statistics, as its module holds them."""
    module = attrigram.loads(text)
    engines = module.MODEL.engines
    return dict(zip(module.CLASSES, (each for engine in engines for each in engine.grammar.statistics)))


def parameters(fitted, class_, site, part=0):
    return numbers(fitted.text)[class_][site][part][2]


def singles(label, **columns):
    """A record of one token `a` for each row of some columns."""
    rows = zip(*([x.tolist() if hasattr(x, "tolist") else x for x in column] for column in columns.values()))
    return [{"label": label, "symbols": "a"} | {name: [x] for name, x in zip(columns, row)} for row in rows]
