"""Comity's benchmark: `python -m benchmarks` in a checkout. README.md has the method."""
