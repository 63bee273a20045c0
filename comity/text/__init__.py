"""Text preparation, shared by training and serving."""

from comity.text.prose import PREPARATION_VERSION, Prose, prepare

__all__ = ["PREPARATION_VERSION", "Prose", "prepare"]
