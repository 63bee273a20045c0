"""`comity github`: connecting a GitHub organisation, and looking through its past."""

import asyncio
import os
from typing import Annotated
from urllib.parse import urlsplit

import typer
from typer import Option

from comity.errors import BadInput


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
        raise BadInput(
            "--url must be an https:// address that GitHub can reach, such as a tunnel's"
        )

    def show(link: str) -> None:
        print(f"Open this link in a browser that is signed in to GitHub:\n\n  {link}\n")
        print(f"If it does not load, {url} does not lead to {host}:{port} yet.\n", flush=True)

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


def _public_address(url: str) -> str:
    """People also paste the address of the webhook or of the queue."""
    from pydantic import HttpUrl

    try:
        address = HttpUrl(url if "://" in url else f"https://{url}")
    except ValueError:
        raise BadInput("--url must be a web address, such as https://comity.example.org") from None
    base = str(address).partition("#")[0].partition("?")[0].rstrip("/")
    return (
        base.removesuffix("/webhooks/github").removesuffix("/review")
        if address.path != "/"
        else base
    )


def register(app: typer.Typer) -> None:
    """Add the command."""
    github = typer.Typer(help="Connect a GitHub organisation to the queue.", no_args_is_help=True)
    github.command()(setup)
    app.add_typer(github, name="github")
