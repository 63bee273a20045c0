"""The gateway as a BentoML service: `comity serve`, or `bentoml serve`."""

import bentoml

from comity.hosting.bento import Hosted, service_options
from comity.hosting.image import container_image


@bentoml.service(name="comity", image=container_image(), **service_options())
class Comity(Hosted):
    """HTTP and gRPC in front of the four runners.

    A runner with a `COMITY_*_URL` is reached there. The others run in this process, or with
    `COMITY_PROCESSES` in supervised processes of their own.
    """
