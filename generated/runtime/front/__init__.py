# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Front ends: tokens from images, strokes and signals."""
