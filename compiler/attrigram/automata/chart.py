"""Which grammars the chart takes."""

from attrigram.automata.analysis import Analysis, Unsuited

# On grammars shaped like a treebank's, with about two pairs for each symbol, the forest draws level at 150 symbols.
# On random binary grammars with three pairs or more, the chart is still ahead at 300.
FEW_SYMBOLS = 150
DENSE_PAIRS_PER_SYMBOL = 2.5
MOST_WEIGHTS = 10_000_000


def build_chart(analysis: Analysis) -> tuple[None, str, str]:
    grammar = analysis.grammar
    analysis.require_few_links(0)
    if grammar.channels:
        raise Unsuited("the chart does not correct `errors`")
    if grammar.best:
        raise Unsuited("`derivations best K` ranks single derivations, and the chart only sums them")
    if analysis.nonlocal_factor:
        raise Unsuited(analysis.nonlocal_factor)
    # Imported here, so that the grammars of the other engines compile without loading NumPy.
    from attrigram_templates.runtime.engines.chart.rules import Binarised

    alternatives = [(a.name, a.rule, [item.symbol for item in a.items]) for a in grammar.alternatives]
    form = Binarised(alternatives, grammar.terminals)
    symbols = len(form.symbols) - 1
    if symbols > FEW_SYMBOLS and form.pairs < DENSE_PAIRS_PER_SYMBOL * symbols:
        raise Unsuited(
            f"it is large and sparse: the chart would try {symbols:,} rules and parts of rules "
            "at every span, and the forest tries only those that the tokens allow"
        )
    if (weights := symbols * (symbols + form.bodies) * len(grammar.classes)) > MOST_WEIGHTS:
        raise Unsuited(f"it is large: the chart would hold {weights:,} weights, and its limit is {MOST_WEIGHTS:,}")
    reason = "it is context-free, and its densities read only tokens and givens"
    return None, reason, "cubic in the tokens; a pattern past the limit of work is `too_large`"
