# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Log densities, of one value or of a NumPy column."""
