"""The ways to find and add up derivations."""
