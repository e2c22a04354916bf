# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The `parts` of a pattern: their spans, in the units of the input, and their probabilities."""
