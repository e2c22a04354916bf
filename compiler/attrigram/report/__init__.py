"""What a model makes of labelled data."""
