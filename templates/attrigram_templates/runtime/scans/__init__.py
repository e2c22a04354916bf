"""Occurrences of the classes in a long sequence."""
