"""Imports an NLTK grammar, then counts parses against NLTK's left-corner chart parser."""

import functools
import math

import nltk
from nltk.parse.chart import LeafEdge, LeftCornerChartParser

import attrigram
from attrigram.importing.nltk import convert

from .harness import Contender, Row, duration, race, timed


def count_parses(parser, words):
    """Count over the packed chart, which is far quicker than listing the trees."""
    try:
        chart = parser.chart_parse(words)
    except ValueError:  # a word that the grammar lacks
        return 0

    @functools.cache
    def count(edge):
        if isinstance(edge, LeafEdge):
            return 1
        return sum(math.prod(map(count, children)) for children in chart.child_pointer_lists(edge))

    return sum(map(count, chart.select(start=0, end=len(words), lhs=parser.grammar().start(), is_complete=True)))


def compare(work, text, sentences, rounds, published=None, compile_limit=None):
    module, seconds = timed(lambda: attrigram.loads(convert(text, "imported", "imported.cfg")))
    parser, peer_seconds = timed(lambda: LeftCornerChartParser(nltk.CFG.fromstring(text)))
    row = Row(f"{work}, import and compile", duration(seconds), f"NLTK {duration(peer_seconds)}")
    if compile_limit:
        row.goal, row.met = f"under {compile_limit} s", seconds < compile_limit
    yield row

    def checked(counts):
        assert published is None or counts == published, f"{work}: the counts are not the published ones"
        return counts

    peer = Contender("NLTK", lambda: [count_parses(parser, words) for words in sentences], checked)
    ours = Contender("parse counts", lambda: [module.recognize(words).derivations or 0 for words in sentences], checked)
    yield from race(work, [peer], [(ours, 2)], len(sentences), "sentence", rounds)
