"""The multilingual encoder gives the heads of all three runners, so it reads a piece only once."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from comity.inference.model import Piece, ProseModel
from comity.text.comments import Comment


@dataclass(slots=True)
class SharedPiece:
    """A piece and, once any runner has read it, its output. A runner holds `lock` to read it."""

    piece: Piece
    output: Any = None
    lock: threading.Lock = field(default_factory=threading.Lock)


def share(pieces: Sequence[Piece], comment: Comment, model: ProseModel) -> list[Piece]:
    """Wrap each piece in a `SharedPiece`, which all runners find in the comment."""
    if not model.info.get("graded"):  # A model of release 0.1 reads differently for each runner.
        return [Piece(one.tokens, SharedPiece(one)) for one in pieces]
    return [
        Piece(one.tokens, comment.shared.setdefault(tuple(one.content.ids), SharedPiece(one)))
        for one in pieces
    ]


def read_once(model: ProseModel, shared: Sequence[SharedPiece]) -> list[Any]:
    """Read the pieces that no other runner has, and wait for those that one is reading."""
    own = [one for one in shared if one.output is None and one.lock.acquire(blocking=False)]
    try:
        _read(model, own)
    finally:
        for one in own:
            one.lock.release()
    for one in shared:
        with one.lock:
            _read(model, [one])  # It is still unread if the other runner failed.
    return [one.output for one in shared]


def _read(model: ProseModel, shared: Sequence[SharedPiece]) -> None:
    if unread := [one for one in shared if one.output is None]:
        for one, output in zip(unread, model.forward([one.piece for one in unread]), strict=True):
            one.output = output
