# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A trellis that keeps its silent states, such as the delete states of a profile hidden Markov model."""
