"""What the summaries in a `measure` statement mean. The waves and shapes are left to the example-based tests."""

from functools import partial

from tests.properties.expressions import FOLDS, evaluate


def measured(measure, tokens, names):
    """`names` holds the constants, the givens and the earlier measures."""
    functions = {fold: partial(_fold, tokens, fold) for fold in FOLDS}
    functions |= {"count": partial(_count, tokens), "symbol_at": partial(_symbol_at, tokens)}
    functions |= {"tally": partial(_tally, tokens)} | {name: name for name in ("v", "r", "n", "vec")}
    values = {key: eval(text, functions) for key, text in measure.summaries.items()}
    return evaluate(measure.form.format(**{key: key for key in values}), (names | values).__getitem__)


def _chosen(tokens, of=None, part=(0, 1)):
    inside = [i for i in range(len(tokens)) if part[0] <= (i + 0.5) / len(tokens) < part[1]]
    return [i for i in inside if of is None or tokens[i]["symbol"] in ([of] if isinstance(of, str) else of)]


def _count(tokens, run=(), **confined):
    symbols = [token["symbol"] for token in tokens]
    return sum(symbols[i : i + len(run)] == list(run) for i in _chosen(tokens, **confined))


def _fold(tokens, fold, name, default=None, **confined):
    values = [tokens[i][name] for i in _chosen(tokens, **confined) if tokens[i][name] is not None]
    if not values and fold == "sum":
        return [0, 0] if name == "vec" else 0
    return FOLDS[fold](values) if values else default


def _symbol_at(tokens, place):
    return tokens[place]["symbol"] if -len(tokens) <= place < len(tokens) else "(none)"


def _tally(tokens, symbols):
    return [_count(tokens, of=symbol) for symbol in symbols]
