"""The bots runner: `comity serve --runner bots`."""

import bentoml

from comity.hosting.bento import Hosted, service_options


@bentoml.service(name="comity-bots", **service_options())
class Bots(Hosted):
    """Whether an account is a bot, on the CPU. It is this runner that asks GitHub."""

    runner = "bots"
