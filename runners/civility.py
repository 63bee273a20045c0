"""The civility runner: `comity serve --runner incivility`."""

import bentoml

from comity.hosting.bento import Hosted, service_options


@bentoml.service(name="comity-civility", **service_options())
class Civility(Hosted):
    """Which sentences are uncivil, and how. Batched, on a GPU when there is one."""

    runner = "incivility"
