"""What the author wrote, checked: names, types, attribute order and statistics."""
