# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Occurrences of the classes in a long sequence."""
