"""Converts the grammars of other tools."""
