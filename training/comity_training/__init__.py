"""Offline training, evaluation and export of Comity's models."""
