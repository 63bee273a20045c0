"""A released import path. The types are defined in `comity.api`."""

from comity.api.accounts import Account, BotOptions, BotsResponse

__all__ = ["Account", "BotOptions", "BotsResponse"]
