"""Finding a column by what it holds, however its name is spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from comity.errors import BadInput

_MAX_LISTED = 25


@lru_cache(maxsize=1024)
def fold_name(name: str) -> str:
    """The form under which "Comment Body ", `comment_body` and `comment.body` are one name."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


def is_common_name(name: str) -> bool:
    """Whether a cell is one that many headers have."""
    common = ("id", "no", "nr", "user", "author", "name", "login", "date", "url", "label", "thread")
    return fold_name(name) in common or fold_name(name).startswith("created")


def listed(names: Iterable[str]) -> str:
    """Names for a message: quoted, so that their spaces and control characters show."""
    names = list(names)
    shown = ", ".join(repr(name[:60]) for name in names[:_MAX_LISTED])
    return shown if len(names) <= _MAX_LISTED else f"{shown} and {len(names) - _MAX_LISTED} more"


@dataclass(frozen=True)
class Role:
    """What a column is for, the names it goes by, and the option with which a user names it."""

    name: str
    usual: tuple[str, ...]
    option: str = ""
    rare: tuple[str, ...] = ()
    """Names that count only when no column has a usual one."""

    def rank(self, column: str) -> int:
        """2 for a usual name, 1 for a rare one, 0 for any other."""
        return self._ranks.get(fold_name(column), 0) if len(column) < 200 else 0

    def named(self, column: str | None) -> "Role":
        """This role under the one name that a user gave, if any."""
        return self if column is None else Role(self.name, (column,), self.option)

    def best(self, columns: Iterable[str]) -> list[str]:
        """The columns that share the best rank."""
        ranks = {column: self.rank(column) for column in columns}
        top = max(ranks.values(), default=0)
        return [column for column, rank in ranks.items() if rank == top > 0]

    def undecided(self, file: str, trouble: str, columns: Sequence[str]) -> BadInput:
        """The error that leaves the choice among `columns` to the user."""
        advice = f"choose with {self.option}" if self.option else f"name one {self.usual[0]!r}"
        return BadInput(f"{file}: {trouble}; {advice} from {listed(columns)}")

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {fold_name(name): 1 for name in self.rare} | {
            fold_name(name): 2 for name in self.usual
        }


TEXT = Role(
    "text",
    usual=(
        *("text", "body", "comment", "message", "comment_body", "comment_text", "message_body"),
        *("message_text", "email_body", "review_comment", "original_text", "commit_message"),
    ),
    option="--column",
    rare=(
        *("texts", "comments", "messages", "content", "body_text", "review_text", "sentence"),
        *("quotation", "description", "feedback", "review", "post", "msg"),
    ),
)
TITLE = Role("title", ("title", "subject"), rare=("issue_title", "pr_title", "thread_title"))
THREAD = Role(
    "thread",
    ("thread", "thread_id", "conversation", "conversation_id"),
    rare=(
        *("issue_id", "issue_number", "issue", "pull_request_id", "pull_request_number"),
        *("pr_id", "pr_number", "pr", "discussion_id", "topic_id"),
    ),
)
