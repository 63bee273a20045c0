"""Registering a GitHub App by its manifest, which takes a person's browser to GitHub and back."""

import asyncio
import json
import logging
import os
import re
import secrets
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from aiohttp import web

from comity.configuration import read_saved_settings, saved_settings
from comity.errors import BadInput
from comity.github import threads
from comity.github.access import GitHub
from comity.github.client import GitHubClient
from comity.github.errors import GitHubError
from comity.github.settings import PUBLIC_API_URL, GitHubSettings, read_settings

# Comments on commits are left out, because their event needs permission to read all the code.
_EVENTS = [*threads.EVENTS.values(), "repository"]
_PERMISSIONS = {
    "issues": "write",
    "pull_requests": "write",
    "discussions": "write",
    "metadata": "read",
}
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Set up Comity</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<body style="font: 1.1rem/1.5 system-ui; max-width: 36rem; margin: 4rem auto; padding: 1rem">
<h1>Set up Comity</h1>
<p>GitHub will ask you to create an App for {owner}, and then to choose its repositories.
The App can read and moderate issues, pull requests and discussions.</p>
<form method="post" action="{action}"><input type="hidden" name="manifest" value="{manifest}">
<button style="font: inherit">Continue on GitHub</button></form></html>"""


class Registered(NamedTuple):
    """`settings` are the variables that were saved."""

    install_url: str
    moderator_key: str
    settings: dict[str, str]


async def register(
    public_url: str, org: str | None, host: str, port: int, on_ready: Callable[[str], None]
) -> Registered:
    """Serve the set-up page where the service will listen, until GitHub has made the App.

    `on_ready` is given the link to open. It goes through `public_url`, which proves that address.
    """
    settings, state = read_settings(), secrets.token_urlsafe(24)
    done = asyncio.Future[Registered]()
    # If nothing can be saved, it is better to learn that before GitHub hands out the only key.
    _append(saved_settings(), "")

    async def step(request: web.Request) -> web.Response:
        if not secrets.compare_digest(request.query.get("state", "").encode(), state.encode()):
            raise web.HTTPForbidden(text="Open the link that `comity github setup` printed.")
        if "code" not in request.query:
            page = _form(settings, public_url, org, state)
            return web.Response(text=page, content_type="text/html")
        try:
            registered = await _collect(settings, request.query["code"], public_url)
        except GitHubError as error:
            # The code stays valid for an hour, so the browser can bring it again.
            raise web.HTTPBadGateway(text=f"{error}. Reload this page to try again.") from None
        done.set_result(registered)
        raise web.HTTPSeeOther(registered.install_url)

    app = web.Application()
    # A proxy may or may not strip the path of the public address.
    app.router.add_get("/{prefix:(.*/)?}setup", step)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            advice = "stop `comity serve` while you set up, or give --port"
            raise BadInput(f"cannot listen on {host}:{port} ({error.strerror}); {advice}") from None
        on_ready(f"{public_url}/setup?state={state}")
        return await done
    finally:
        await runner.cleanup()


def _form(settings: GitHubSettings, public_url: str, org: str | None, state: str) -> str:
    manifest = {
        # A name is unique across GitHub, and has at most 34 characters. GitHub lets it be changed.
        "name": f"Comity for {org or secrets.token_hex(3)}"[:34],
        "url": f"{public_url}/review",
        "description": "Brings uncivil posts to this community's moderators, and acts for them.",
        "public": False,
        "hook_attributes": {"url": f"{public_url}/webhooks/github"},
        "redirect_url": f"{public_url}/setup",
        "default_events": _EVENTS,
        "default_permissions": _PERMISSIONS,
    }
    account = f"/organizations/{quote(org, safe='')}" if org else ""
    return _PAGE.format(
        owner=escape(org or "your own account"),
        action=escape(f"{settings.site_url}{account}/settings/apps/new?state={state}"),
        manifest=escape(json.dumps(manifest)),
    )


async def _collect(settings: GitHubSettings, code: str, public_url: str) -> Registered:
    """Exchange GitHub's code for the App's credentials, and save them."""
    async with GitHubClient(settings.model_copy(update={"token": None})) as client:
        app = await client.post(f"/app-manifests/{quote(code, safe='')}/conversions")
    path, key = saved_settings(), secrets.token_urlsafe(24)
    key_file = path.with_name(f"github-app-{int(app['id'])}.pem")
    moderators = read_saved_settings().get("COMITY_MODERATOR_KEYS")
    saved = {
        "COMITY_PUBLIC_URL": public_url,
        "COMITY_GITHUB_APP_ID": str(app["id"]),
        "COMITY_GITHUB_APP_KEY_FILE": str(key_file),
        "COMITY_GITHUB_WEBHOOK_SECRET": app["webhook_secret"] or secrets.token_hex(32),
        "COMITY_MODERATOR_KEYS": ",".join(filter(None, [moderators, f"lead:{key}"])),
    }
    if settings.api_url != PUBLIC_API_URL:
        saved["COMITY_GITHUB_API_URL"] = settings.api_url
    _append(key_file, app["pem"])
    lines = (f"{name}={_quoted(value)}\n" for name, value in saved.items())
    _append(path, "\n# Saved by `comity github setup`.\n" + "".join(lines))
    if not app["webhook_secret"]:
        own = read_settings(app_id=str(app["id"]), app_key_file=key_file)
        await _give_secret(own, saved["COMITY_GITHUB_WEBHOOK_SECRET"])
    return Registered(f"{app['html_url']}/installations/new", key, saved)


async def _give_secret(settings: GitHubSettings, secret: str) -> None:
    """GitHub usually makes the webhook's secret itself. A failure here must not lose the App."""
    client = GitHub(settings).app
    assert client is not None
    async with client:
        try:
            await client.post("/app/hook/config", {"secret": secret}, method="PATCH")
        except GitHubError as error:
            advice = "enter the saved COMITY_GITHUB_WEBHOOK_SECRET in the App's settings on GitHub"
            logging.getLogger("comity.github").warning("%s; %s", error, advice)


def _quoted(value: str) -> str:
    """Only where it is needed, since Docker and kubectl would read the quotes as part of it."""
    return value if re.fullmatch(r"[\w:/.,-]+", value) else json.dumps(value, ensure_ascii=False)


def _append(path: Path, text: str) -> None:
    """The file is readable by its owner alone before anything is written to it."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        path.chmod(0o600)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
