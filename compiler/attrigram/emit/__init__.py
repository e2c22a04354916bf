"""Productions and tables to the text of a module."""
