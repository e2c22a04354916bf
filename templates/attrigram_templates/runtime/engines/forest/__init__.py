"""Any grammar: Earley's algorithm and a packed forest."""
