"""`infer` with no options: tries front ends, structures and measures, and keeps what held-out examples favour."""
