"""Letting pages of the listed origins call Perspective's routes from a browser."""

from collections.abc import Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from comity.compat.perspective.routes import PATHS


class PerspectiveCors:
    """ASGI middleware. No other route is opened to those pages."""

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._app = app
        self._with_cors = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=("GET", "POST"),
            # Google's browser client sends several headers of its own.
            allow_headers=("*",),
            expose_headers=("Retry-After", "X-Request-Id"),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._with_cors if scope.get("path") in PATHS else self._app
        await app(scope, receive, send)
