"""`explain`: why a pattern got its result."""
