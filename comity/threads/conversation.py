"""Putting a thread in order, and telling its author from its reviewers and from bots."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from comity.api.threads import Message, Role, Thread
from comity.bots.agents import CODING_AGENTS

# Services that post from ordinary accounts, which GitHub does not mark as bots, and the apps whose
# "[bot]" its GraphQL API drops. A name that merely looks like a bot's is not enough: anyone could
# choose one and go unread.
KNOWN_BOTS = CODING_AGENTS | frozenset(
    {
        "bors",
        "bors-servo",
        "claassistant",
        "codecov",
        "codecov-commenter",
        "codecov-io",
        "coderabbitai",
        "coveralls",
        "dependabot",
        "elasticmachine",
        "facebook-github-bot",
        "github-actions",
        "googlebot",
        "gopherbot",
        "k8s-ci-robot",
        "k8s-triage-robot",
        "lkp@intel.com",
        "mergify",
        "netlify",
        "openshift-ci-robot",
        "pytorchmergebot",
        "renovate",
        "renovate-bot",
        "rust-highfive",
        "rustbot",
        "sonarcloud",
        "sonarqubecloud",
        "stale",
        "vercel",
    }
)


class Turn(NamedTuple):
    """A message in its place. `given_at` is its index in the request."""

    given_at: int
    role: Role
    bot: bool
    text: str


@dataclass(frozen=True)
class Conversation:
    """A thread's messages in the order of time."""

    turns: list[Turn]
    warnings: list[str]

    @property
    def spoken(self) -> list[Turn]:
        """The turns that count: those of people."""
        return [turn for turn in self.turns if not turn.bot]


def bot_logins(further: Iterable[str] = ()) -> frozenset[str]:
    """The known bots and the caller's own, as `arrange` compares them."""
    return KNOWN_BOTS | {account_of(login) for login in further}


def arrange(thread: Thread, bots: frozenset[str] = KNOWN_BOTS) -> Conversation:
    """The earliest message's author is the thread's, even if that is a bot."""
    messages = thread.messages
    order = _order_in_time(messages)
    author = account_of(thread.author or (messages[order[0]].author if messages else None))
    turns: list[Turn] = []
    for index in order:
        message = messages[index]
        account = account_of(message.author)
        opens = not turns and thread.author is None
        role: Role = "author" if opens or (account and account == author) else "reviewer"
        bot = message.bot or account.endswith("[bot]") or bool(account and account in bots)
        turns.append(Turn(index, role, bot, message.text))

    conditions = {
        "no_messages": all(turn.bot for turn in turns),
        "reordered": order != sorted(order),
        "missing_authors": any(message.author is None for message in messages),
    }
    return Conversation(turns, [warning for warning, holds in conditions.items() if holds])


def account_of(login: str | None) -> str:
    """The form under which two logins are the same."""
    return (login or "").strip().removeprefix("@").casefold()


def _order_in_time(messages: list[Message]) -> list[int]:
    """Dated messages are sorted among themselves; one without a date keeps its place."""
    dated = [(m.created_at, index) for index, m in enumerate(messages) if m.created_at]
    earliest_first = (index for _, index in sorted(dated))
    return [next(earliest_first) if m.created_at else index for index, m in enumerate(messages)]
