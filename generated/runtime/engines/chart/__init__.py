# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Dense context-free grammars: the inside-outside algorithm on a CKY chart."""
