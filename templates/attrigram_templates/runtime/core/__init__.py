"""What every model needs: its grammar, records, derivations, trees and the decision."""
