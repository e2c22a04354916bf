"""Fills in the numbers of a grammar from examples."""
