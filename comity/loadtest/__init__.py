"""`comity loadtest`. The benchmark uses the same load generator."""
