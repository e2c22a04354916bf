# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What is worked out for each token before parsing: text, regular expressions, time stamps and `feature`s."""
