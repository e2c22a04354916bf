"""Speed beside the fastest peers. Run with `python -m tests.benchmarks`; pytest collects nothing here."""
