"""The input and output of `comity analyze`."""
