"""The parts of the benchmark. Each has `measure(bench)`, whose figures `report` turns into rows."""
