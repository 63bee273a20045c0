"""Classifying an account by asking GitHub about it, as RABBIT does."""

import asyncio
import re
from typing import Any
from urllib.parse import quote

from comity.api.accounts import AccountResult, BotOptions
from comity.bots.known import is_github_agent
from comity.bots.model import BotModel
from comity.bots.verdicts import gather_evidence, judge, verdict
from comity.errors import BadInput, ComityError
from comity.github import GitHubClient, GitHubError, NotFound

# Wider than today's rule for new logins, which old and enterprise accounts do not follow.
_LOGIN = re.compile(r"[\w-][\w.-]{0,99}(\[bot\])?", re.ASCII | re.IGNORECASE)


async def look_up(
    github: GitHubClient, model: BotModel, login: str, options: BotOptions
) -> AccountResult:
    """The account's result, which carries an `error` if GitHub could not answer."""
    if not _LOGIN.fullmatch(login):
        return verdict(login, "Invalid")
    try:
        return await _ask(github, model, login, options)
    except GitHubError as error:
        return failed(login, error)
    except BadInput as error:
        return failed(login, GitHubError(f"GitHub sent a malformed event: {error.message}"))


def failed(login: str, error: ComityError) -> AccountResult:
    """The result for an account about which nothing could be found out."""
    result = verdict(login, None)
    result["error"] = {"code": error.code, "message": error.message}
    return result


async def _ask(
    github: GitHubClient, model: BotModel, login: str, options: BotOptions
) -> AccountResult:
    path = f"/users/{quote(login)}"
    try:
        user = await github.get(path)
    except NotFound:
        # Some Apps post under a login that has no page. No person can choose one with brackets.
        is_app = is_github_agent(login) or login.lower().endswith("[bot]")
        return verdict(login, "Bot", 1.0) if is_app else verdict(login, "Invalid")
    match user:
        case {"type": "User"} if not is_github_agent(login):
            pass
        case {"type": "User" | "Bot"}:
            return verdict(login, "Bot", 1.0)
        case {"type": "Organization"}:
            return verdict(login, "Organization", 0.0)
        case {"type": str()}:  # Such as the mannequins that stand for imported users.
            return verdict(login, "Unknown")
        case _:
            raise GitHubError(f"GitHub's answer for {path} is not an account")

    events: list[Any] = []
    result = verdict(login, "Unknown")
    # Without /public, the token's own account would be judged on private events too.
    async for page in github.pages(f"{path}/events/public", max_pages=options.max_queries):
        events += page
        # Off the event loop, which a service shares among all its requests.
        result = await asyncio.to_thread(gather_evidence, login, events)
        await asyncio.to_thread(judge, model, [result], options)
        if result["confidence"] is not None and result["confidence"] >= options.min_confidence:
            break
    return result
