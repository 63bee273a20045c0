"""`comity github`: connecting a GitHub organisation, and looking through its past."""

import asyncio
import os
import re
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path
from typing import Annotated
from urllib.parse import urljoin, urlsplit

import typer
from typer import Option

from comity.cli.commands.flags import DatabaseOption, opened_database
from comity.errors import BadInput, ComityError

_TARGET = re.compile(
    r"(?:https://github\.com/)?(\w[\w-]*(?:/\.*[\w-][\w.-]*?)?)(?:\.git)?/?", re.ASCII
)
_SCANNED = """Threads read: {threads:,}. Unchanged since an earlier scan: {known:,}.
Posts stored: {posts:,}. While `comity serve` runs, their flags appear in /review."""


def setup(
    url: Annotated[str, Option(help="The public https:// address that leads to this machine.")],
    org: Annotated[
        str | None, Option(help="The organisation to own the App.", show_default="your account")
    ] = None,
    host: Annotated[
        str, Option(envvar="COMITY_HOST", help="Where that address leads.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(envvar="COMITY_PORT", min=1, max=65535, help="Its port.")] = 3000,
) -> None:
    """Register a GitHub App, and save all that `comity serve` needs to moderate with it."""
    from comity.configuration import read_saved_settings, saved_settings
    from comity.github.registration import register
    from comity.github.settings import PUBLIC_API_URL, read_settings

    settings, path, url = read_settings(), saved_settings(), _public_address(url)
    if settings.app_id:
        raise BadInput(
            f"App {settings.app_id} is already set up; to register another, first remove "
            f"COMITY_GITHUB_APP_ID and COMITY_GITHUB_APP_KEY_FILE from {path} and the environment"
        )
    local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")
    if settings.api_url == PUBLIC_API_URL and (local or not url.startswith("https://")):
        raise BadInput("--url must be an https:// address that GitHub can reach, like a tunnel's")

    def show(link: str) -> None:
        print(f"Open this link in a browser that is signed in to GitHub:\n\n  {link}\n")
        print(f"If it does not load, {url} does not lead to {host}:{port} yet.\n", flush=True)

    org = org and org.rstrip("/").rpartition("/")[2].lstrip("@")  # It may be pasted as a link.
    saved_before = read_saved_settings()
    app = asyncio.run(register(url, org, host, port, show))
    print(f"The App is registered, and its settings are saved in {path}.\n")
    print(f"1. Choose its repositories, on the page that has just opened: {app.install_url}")
    flags = "" if (host, port) == ("127.0.0.1", 3000) else f" --host {host} --port {port}"
    print(f"2. Run: comity serve{flags}")
    print(f"3. Open {url}/review and sign in with this key: {app.moderator_key}")
    for name, value in app.settings.items():
        if os.environ.get(name, value) not in (value, saved_before.get(name)):
            print(f"\nFirst unset {name} in this shell, or it will override the saved value.")


def scan(
    target: Annotated[str, typer.Argument(metavar="OWNER[/REPO]")],
    since: Annotated[str, Option(help="How far back: such as 12h, 30d or 8w.")] = "30d",
    database: DatabaseOption = None,
    policy: Annotated[
        Path | None, Option(envvar="COMITY_POLICY", help="The service's policy file.")
    ] = None,
) -> None:
    """Queue the flags that past posts would have had. Nothing is labelled, hidden or announced."""
    from rich.console import Console

    from comity.configuration import load
    from comity.github import GitHub, read_settings
    from comity.moderation.policy import Policies
    from comity.moderation.scan import Scan
    from comity.moderation.settings import ModerationSettings

    name = _TARGET.fullmatch(target)
    if name is None:
        raise BadInput(f"{target!r} is not OWNER or OWNER/REPO")
    # A quota is renewed within the hour, so every rate limit is waited out.
    period, settings = _period(since), read_settings(max_wait_s=3700)
    if not settings.has_credentials:
        raise BadInput("run `comity github setup` first, or set COMITY_GITHUB_TOKEN")
    policies = Policies(load(ModerationSettings, policy=policy))
    console = Console(stderr=True, highlight=False)

    def wait(seconds: float) -> None:
        console.print(f"Waiting {seconds:.0f} s for GitHub's rate limit")

    async def run(job: Scan) -> None:
        async with aclosing(job.github):
            async for done in job.run(name[1], console.print):
                status.update(f"{done['threads'] + done['known']:,} threads")

    with opened_database(database, create=True) as store, console.status("Asking GitHub") as status:
        job = Scan(GitHub(settings, wait), store, policies, period)
        try:
            asyncio.run(run(job))
        except (ComityError, KeyboardInterrupt):
            if job.counts["threads"]:
                console.print("What was read is kept. Run the same command again to go on.")
            raise
    print(_SCANNED.format_map(job.counts))


def _period(since: str) -> timedelta:
    if span := re.fullmatch(r"([1-9]\d{0,3}) ?([hdw])", since.strip().lower()):
        return timedelta(hours=int(span[1]) * {"h": 1, "d": 24, "w": 168}[span[2]])
    raise BadInput("--since must be a number of hours, days or weeks, such as 12h, 30d or 8w")


def _public_address(url: str) -> str:
    """People also paste the address of the webhook or of the queue."""
    from pydantic import HttpUrl

    try:
        address = HttpUrl(url if "://" in url else f"https://{url}")
    except ValueError:
        raise BadInput("--url must be a web address, such as https://comity.example.org") from None
    path = (address.path or "").rstrip("/").removesuffix("/webhooks/github").removesuffix("/review")
    return urljoin(str(address), path or "/").rstrip("/")
