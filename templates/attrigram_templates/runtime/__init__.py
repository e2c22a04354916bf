"""Ordinary Python that the compiler copies into modules, one definition at a time, as they need it."""
