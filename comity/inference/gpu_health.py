"""Noticing that the GPU has failed, so that the process fails its liveness check.

Most CUDA errors spoil every later call of the process, and only a restart cures them. Others, such
as a batch that finds no memory, pass. The two are told apart by running a short text again.
"""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any

from comity.errors import Unavailable
from comity.inference.model import Job, ModelOutput, Piece, ProseModel
from comity.text import Prose

PROBE = "Looks good 👍"
"""The first stage clears no sentence with an emoji, so this always reaches the encoder."""
# A batch takes milliseconds. This leaves room for a card that many programs share.
_STUCK_AFTER_S = 60
_log = logging.getLogger(__name__)

_failed = threading.Event()
_running_since: dict[int, float] = {}
"""By thread, when the batch that it is waiting for began."""


def gpu_has_failed() -> bool:
    """Whether this process's GPU fails even a short text, or has stopped answering."""
    oldest = min(_running_since.copy().values(), default=None)
    return _failed.is_set() or (oldest is not None and time.monotonic() - oldest > _STUCK_AFTER_S)


class WatchedModel(ProseModel):
    """A model of any kind on the GPU. Once that has failed, `forward` raises `Unavailable`."""

    def __init__(self, model: ProseModel) -> None:
        self._model = model
        self._probe = model.preprocess(PROBE).pieces
        self.info = model.info
        self.preparation_version = model.preparation_version
        self.max_batch_tokens = model.max_batch_tokens

    def cut(self, prose: Prose) -> Job:
        return self._model.cut(prose)

    def forward(self, pieces: Sequence[Piece]) -> list[Any]:
        if not _failed.is_set():
            _running_since[threading.get_ident()] = time.monotonic()
            try:
                return self._model.forward(pieces)
            except Exception:
                if self._still_works():
                    raise
            finally:
                del _running_since[threading.get_ident()]
        raise Unavailable("the GPU has failed, and the process that uses it must be restarted")

    def postprocess(self, job: Job, outputs: Sequence[Any], *, vector: bool = False) -> ModelOutput:
        return self._model.postprocess(job, outputs, vector=vector)

    def _still_works(self) -> bool:
        try:
            self._model.forward(self._probe)
        except Exception as error:
            _log.error("the GPU has failed: %s", error)
            _failed.set()
            return False
        return True
