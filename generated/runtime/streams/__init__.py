# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Prefix probabilities, for a pattern that comes one token at a time."""
