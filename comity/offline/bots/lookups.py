"""Looking up a long list of logins from a command: one at a time, as GitHub advises."""

import asyncio
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from comity.api.accounts import Account, AccountResult, BotOptions
from comity.bots.classifier import BotClassifier
from comity.github import GitHubClient, GitHubSettings, read_settings

# A quota is renewed every hour.
_LONGEST_WAIT_SECONDS = 3700


def command_settings(token: str | None = None, *, wait: bool = True) -> GitHubSettings:
    """Unlike a service, a command waits out a spent quota. It also knows RABBIT's variable."""
    token = token or os.environ.get("COMITY_GITHUB_TOKEN") or os.environ.get("GITHUB_API_KEY")
    seconds = os.environ.get("COMITY_GITHUB_MAX_WAIT_S") or _LONGEST_WAIT_SECONDS
    return read_settings(token=token, max_wait_s=seconds if wait else 0)


def look_up_logins(
    classifier: BotClassifier,
    logins: Iterable[str],
    options: BotOptions,
    settings: GitHubSettings,
) -> Iterator[AccountResult]:
    """Each login's result as soon as GitHub has answered."""
    github = GitHubClient(settings, on_wait=_announce_wait)
    refused: AccountResult | None = None
    with ExitStack() as stack:
        loop = stack.enter_context(asyncio.Runner())
        stack.callback(lambda: loop.run(github.aclose()))
        for login in logins:
            # GitHub locks out a client that keeps presenting a bad token.
            if refused:
                yield {**refused, "login": login}
                continue
            # Whatever a list holds gets an answer: what cannot be a login is Invalid.
            account = Account.model_construct(login=login)
            (result,) = loop.run(classifier.classify([account], options, github))["results"]
            if "error" in result and result["error"]["code"] == "github_unauthenticated":
                refused = result
            yield result


def _announce_wait(seconds: float) -> None:
    print(f"GitHub's rate limit is reached; waiting {math.ceil(seconds)} s.", file=sys.stderr)
