"""`measure` statements: values of the whole pattern."""
