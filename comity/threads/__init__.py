"""Assessing whole conversations: constructive, inclusive, and likely to escalate."""

from comity.api.threads import ThreadsRequest, ThreadsResponse
from comity.threads.answers import THREAD_SCORES
from comity.threads.assessor import ThreadAssessor

__all__ = ["THREAD_SCORES", "ThreadAssessor", "ThreadsRequest", "ThreadsResponse"]
