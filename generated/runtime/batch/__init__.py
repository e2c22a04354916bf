# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Many patterns at once, as flat columns."""
