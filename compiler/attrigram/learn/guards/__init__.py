"""Named `reject` rules against patterns that are plainly unlike the examples, for `infer` and for a refit."""
