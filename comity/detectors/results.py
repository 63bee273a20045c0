"""A released import path. The type is defined in `comity.api`."""

from comity.api.texts import Analysis

__all__ = ["Analysis"]
