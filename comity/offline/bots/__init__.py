"""The input and output of `comity bots`."""
