"""A trellis that keeps its silent states, such as the delete states of a profile hidden Markov model."""
