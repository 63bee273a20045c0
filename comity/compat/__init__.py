"""Routes in other systems' formats: Perspective, and OpenAI's moderations.

Each checks its own key, and answers errors as its callers expect them.
"""

from fastapi import FastAPI

from comity.compat.moderations import moderation_routes
from comity.compat.perspective.cors import PerspectiveCors
from comity.compat.perspective.routes import perspective_routes
from comity.compat.settings import CompatSettings
from comity.configuration import load
from comity.serving.gateway import Gateway

__all__ = ["mount"]


def mount(app: FastAPI, gateway: Gateway) -> None:
    """Add all the routes. A bad setting raises `BadInput`."""
    settings = load(CompatSettings)
    public_url = str(settings.public_url) if settings.public_url else None
    app.include_router(perspective_routes(gateway, public_url))
    if settings.perspective_origins:
        app.add_middleware(PerspectiveCors, origins=settings.perspective_origins)
    app.include_router(moderation_routes(gateway))
