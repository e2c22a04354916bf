"""Finds a probabilistic automaton by merging the prefixes whose futures are alike.

`Sample.of` counts the examples, `learn` merges at one threshold and `choose` at the best one.
`Automaton.log_likelihoods` scores other sequences, and `grammar_lines` gives the parts of a grammar.
"""

from attrigram.inference.states.automaton import Automaton
from attrigram.inference.states.choosing import choose
from attrigram.inference.states.merging import learn
from attrigram.inference.states.sample import Sample
from attrigram.inference.states.writing import GrammarLines, grammar_lines

__all__ = ["Automaton", "GrammarLines", "Sample", "choose", "grammar_lines", "learn"]
