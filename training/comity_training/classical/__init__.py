"""Classical text models: the families, and training one that Comity can serve."""
