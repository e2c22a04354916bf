"""Log densities, of one value or of a NumPy column."""
