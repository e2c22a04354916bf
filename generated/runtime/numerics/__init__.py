# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Arrays, graphs and sums that know nothing of grammars."""
