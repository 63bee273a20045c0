"""The toxicity runner: `comity serve --runner toxicity`."""

import bentoml

from comity.hosting.bento import Hosted, service_options


@bentoml.service(name="comity-toxicity", **service_options())
class Toxicity(Hosted):
    """Whether a text is toxic, and where. Batched, on a GPU when there is one."""

    runner = "toxicity"
