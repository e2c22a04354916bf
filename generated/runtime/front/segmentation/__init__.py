# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Finds the objects in a picture, despite a frame, uneven light or a tight crop."""
