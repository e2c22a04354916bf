"""Deterministic regular grammars."""
