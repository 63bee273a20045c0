"""Reaching a repository as the App's installation there, or with a plain token."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from cachetools import TTLCache

from comity.errors import BadInput
from comity.github.client import Credentials, GitHubClient
from comity.github.errors import GitHubError, NotFound, NotInstalled
from comity.github.settings import GitHubSettings, read_settings

# GitHub's tokens last an hour. Counting on our own clock makes its difference from theirs harmless.
_RENEW_AFTER_S = 50 * 60


class GitHub:
    """Gives the client for each repository. `app` speaks as the App itself, if there is one.

    Each installation has its own client, because it has its own token and its own rate limit.
    """

    def __init__(
        self, settings: GitHubSettings, on_wait: Callable[[float], None] | None = None
    ) -> None:
        self._new_client = partial(GitHubClient, settings, on_wait=on_wait)
        self.app = self._new_client(credentials=_signer(settings)) if settings.app_id else None
        self._main = self.app or self._new_client()
        self._clients: dict[int, GitHubClient] = {}
        self._installations = TTLCache[str, int](10_000, _RENEW_AFTER_S)

    async def aclose(self) -> None:
        """Close the connections."""
        for client in (self._main, *self._clients.values()):
            await client.aclose()

    async def client(self, name: str) -> GitHubClient:
        """The client for `OWNER/NAME`, or for an account."""
        if self.app is None:
            return self._main
        installation = self._installations.get(name) or await self._find_installation(name)
        if installation not in self._clients:
            self._clients[installation] = self._new_client(credentials=self._tokens(installation))
        return self._clients[installation]

    async def _find_installation(self, name: str) -> int:
        for kind in ["repos"] if "/" in name else ["orgs", "users"]:
            try:
                found = (await self._main.get(f"/{kind}/{name}/installation"))["id"]
            except NotFound:
                continue
            self._installations[name] = found
            return int(found)
        raise NotInstalled(f"Comity's GitHub App is not installed on {name}", 404)

    def _tokens(self, installation: int) -> Credentials:
        token, renew_at, renewing = "", 0.0, asyncio.Lock()

        async def current(refused: bool) -> str:
            nonlocal token, renew_at
            async with renewing:
                if refused or time.time() >= renew_at:
                    token = await self._new_token(installation)
                    renew_at = time.time() + _RENEW_AFTER_S
                return token

        return current

    async def _new_token(self, installation: int) -> str:
        try:
            answer = await self._main.post(f"/app/installations/{installation}/access_tokens")
        except NotFound:
            # The App may have been installed again, under a new id that the next attempt will find.
            self._installations.clear()
            raise GitHubError("Comity's GitHub App was uninstalled from this account") from None
        return str(answer["token"])


def connect() -> GitHub | None:
    """GitHub as the settings describe it, or None if they have neither an App nor a token."""
    settings = read_settings()
    return GitHub(settings) if settings.has_credentials else None


def _signer(settings: GitHubSettings) -> Credentials:
    """The App proves who it is with a short-lived JWT. A bad key is reported here, at start-up."""
    import jwt

    def sign() -> str:
        # GitHub allows ten minutes by its own clock. This leaves a minute's slack at each end.
        now = int(time.time())
        return jwt.encode({"iss": settings.app_id, "iat": now - 60, "exp": now + 540}, key, "RS256")

    path, setting = settings.app_key_file, "COMITY_GITHUB_APP_KEY_FILE"
    assert path is not None, "the settings allow no App without a key"
    try:
        key = jwt.get_algorithm_by_name("RS256").prepare_key(path.read_bytes())
        sign()
    except OSError as error:
        raise BadInput(f"{setting}: cannot read {path}: {error.strerror}") from None
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise BadInput(f"{setting}: {path} is not the .pem file that GitHub gave") from None

    async def current(_: bool) -> str:
        return sign()

    return current
