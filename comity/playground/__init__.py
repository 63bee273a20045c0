"""A page for trying the service by hand. It is static, and calls the same routes as any client."""

from pathlib import Path

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import RedirectResponse

_STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`, whose answers depend on the host; browsers refuse a mistyped module.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def mount(app: FastAPI) -> None:
    """Serve the page at `/playground`, and lead there from `/`."""
    mount_page(app, "playground", _STATIC)

    @app.get("/", include_in_schema=False)
    async def root() -> Response:
        return RedirectResponse("playground")


def mount_page(app: FastAPI, route: str, folder: Path) -> None:
    """Serve a folder's page at `/route`. Relative links make it work under a path prefix."""
    files = {
        path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in _MEDIA_TYPES
    }
    index = files.pop("index.html")

    @app.get(f"/{route}", include_in_schema=False)
    async def page() -> Response:
        return Response(index, headers=_HEADERS, media_type=_MEDIA_TYPES[".html"])

    @app.get(f"/{route}/", include_in_schema=False)
    async def with_slash() -> Response:
        return RedirectResponse(f"../{route}")

    @app.get(f"/{route}/{{name}}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], headers=_HEADERS, media_type=_MEDIA_TYPES[Path(name).suffix])
