"""Comity's benchmark: `python -m benchmarks` in a checkout. docs/performance.md has the method."""
