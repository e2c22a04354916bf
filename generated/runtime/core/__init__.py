# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What every model needs: its grammar, records, derivations, trees and the decision."""
