# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The ways to find and add up derivations."""
