"""Prefix probabilities, for a pattern that comes one token at a time."""
