"""A reader for each form of file that some field has of its own."""
