"""The plain server, for the tests of labels that are set through REST."""

from tests.loopback import Loopback as GitHubStandIn
from tests.loopback import Reply

__all__ = ["GitHubStandIn", "Reply"]
