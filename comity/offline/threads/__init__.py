"""The input and output of `comity threads`."""
