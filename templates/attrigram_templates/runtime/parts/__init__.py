"""The `parts` of a pattern: their spans, in the units of the input, and their probabilities."""
