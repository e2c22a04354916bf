# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Any grammar: Earley's algorithm and a packed forest."""
