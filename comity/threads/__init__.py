"""Assessing whole conversations: constructive, inclusive, and likely to escalate."""

from comity.threads.answers import THREAD_SCORES
from comity.threads.assessor import ThreadAssessor
from comity.threads.request import Message, Thread, ThreadsRequest
from comity.threads.results import ThreadResult, ThreadsResponse

__all__ = [
    "THREAD_SCORES",
    "Message",
    "Thread",
    "ThreadAssessor",
    "ThreadResult",
    "ThreadsRequest",
    "ThreadsResponse",
]
