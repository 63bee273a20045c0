"""Turning a transformers sequence classifier into a model folder."""
