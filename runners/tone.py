"""The tone runner: `comity serve --runner tone`."""

import bentoml

from comity.hosting.bento import Hosted, service_options


@bentoml.service(name="comity-tone", **service_options())
class Tone(Hosted):
    """Whether a text carries a tone. Batched, on a GPU when there is one."""

    runner = "tone"
