"""Measuring models on held-out rows, through the same path that answers callers."""
