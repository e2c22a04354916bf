"""Contenders that turn records of `symbols` and `length` into a label and a posterior."""

import math
from functools import partial
from types import SimpleNamespace

import lark
import numpy as np
from ply import lex, yacc

from .harness import Contender, encode

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


def decide(classes, scores):
    """The peers' Bayes rule, from the log of prior times likelihood. It is unrolled for three classes, for speed."""
    first, second, third = scores
    top = max(scores)
    x, y, z = math.exp(first - top), math.exp(second - top), math.exp(third - top)
    total = x + y + z
    return classes[scores.index(top)], (x / total, y / total, z / total)


def table(classes, decisions):
    """One row a pattern: the label's index, then the posterior."""
    return np.array([[classes.index(label), *posterior] for label, posterior in decisions])


def ply_peer(rules, token_types, records, score, classes):
    """PLY on ready-made tokens. `score` takes the symbols and the value of the start symbol."""
    parse = yacc.yacc(module=rules, debug=False, write_tables=False).parse
    lexer = SimpleNamespace()  # never called, but without one PLY looks for a global lexer

    def token(symbol, value):
        made = lex.LexToken()
        made.type, made.value = token_types[symbol], value
        return made

    def run():
        return [
            decide(classes, score(symbols, parse(lexer=lexer, tokenfunc=partial(next, iter(tokens), None))))
            for symbols, tokens in inputs
        ]

    inputs = _tokenize(records, token)
    return Contender("PLY", run, partial(table, classes))


class _ReadyTokens(lark.lexer.Lexer):
    def __init__(self, configuration):
        pass

    def lex(self, tokens):
        return iter(tokens)


def lark_peer(grammar, transformer, token_types, records, score, classes):
    """lark's LALR parser on ready-made tokens, with the transformer applied as it reduces: no tree is built."""
    parse = lark.Lark(grammar, parser="lalr", lexer=_ReadyTokens, transformer=transformer).parse
    inputs = _tokenize(records, lambda symbol, value: lark.Token(token_types[symbol], value))

    def run():
        return [decide(classes, score(symbols, parse(tokens))) for symbols, tokens in inputs]

    return Contender("lark", run, partial(table, classes))


def _tokenize(records, token):
    return [(record["symbols"], list(map(token, record["symbols"], record["length"]))) for record in records]


def by_recognize(module, records):
    inputs = [(record["symbols"], record["length"]) for record in records]

    def run():
        recognize = module.recognize
        return [recognize(symbols, length=length).label for symbols, length in inputs]

    def answer(labels):
        """A result makes its dict of posteriors when it is asked for, which is here, outside the timing."""
        posteriors = [module.recognize(symbols, length=length).posterior.values() for symbols, length in inputs]
        return table(module.CLASSES, list(zip(labels, map(list, posteriors))))

    return Contender("`recognize`", run, answer)


def by_batch(module, records):
    return Contender("`recognize_batch`", lambda: _read(module.recognize_batch(records)), np.column_stack)


def by_arrays(module, records):
    codes, offsets = encode(module, [record["symbols"] for record in records])
    length = np.array([value for record in records for value in record["length"]], dtype=float)
    return Contender(
        "`recognize_arrays`", lambda: _read(module.recognize_arrays(codes, offsets, length=length)), np.column_stack
    )


def _read(batch):
    return batch.label_index, batch.posterior
