"""The true and the found parts of patterns: their figures, and how they are shown over the input."""
