"""Generates labelled records from a module's own tables and statistics."""
