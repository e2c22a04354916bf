"""Ambiguous regular grammars: the forward, backward and Viterbi algorithms."""
