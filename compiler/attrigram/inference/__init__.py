"""Writes a grammar from examples alone. Each method is a package, and has an entry in `methods.METHODS`."""
