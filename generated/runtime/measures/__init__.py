# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`measure` statements: values of the whole pattern."""
