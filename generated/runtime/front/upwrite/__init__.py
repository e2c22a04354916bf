# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Alder's UpWrite, on unordered points."""
