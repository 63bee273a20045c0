"""The public data sets, their split, and users' own labelled files."""
