"""Everything from a webhook to a decision: deliveries, flags, actions, and the moderators' page."""

from pathlib import Path

from fastapi import FastAPI

from comity.configuration import load
from comity.errors import BadInput
from comity.github import read_settings
from comity.moderation.errors import NotFound
from comity.moderation.metrics import ReviewMetrics
from comity.moderation.moderators import Moderators
from comity.moderation.settings import ModerationSettings, database_location
from comity.moderation.webhooks import webhook_routes
from comity.playground import mount_page
from comity.serving.gateway import Gateway

__all__ = ["mount"]


def mount(app: FastAPI, gateway: Gateway) -> None:
    """Add webhooks, the page and its API. With no webhooks, App or database, it stores nothing."""
    settings = load(ModerationSettings)
    if settings.takes_webhooks:
        gateway.close_to_strangers("it takes webhooks")
    # They are exported even without a database, so one set of alerts fits every deployment.
    metrics = ReviewMetrics(gateway.monitoring.metrics)
    mount_page(app, "review", Path(__file__).with_name("static"))
    if not (settings.takes_webhooks or gateway.settings.database or read_settings().app_id):
        for name in ("webhook_callback_decisions", "perspective_feedback"):
            if getattr(settings, name):
                raise BadInput(f"COMITY_{name.upper()} needs COMITY_DATABASE")
        for path in ("/v1/flags", "/v1/review"):
            app.add_api_route(path, _refuse, methods=["GET", "POST"], include_in_schema=False)
        app.include_router(webhook_routes(settings, lambda *_: _refuse()))
        return

    # Only now, so that a service that stores nothing does not load SQLAlchemy.
    from comity.moderation.queue import ReviewQueue
    from comity.moderation.routes import review_routes

    moderators = Moderators(settings.moderator_keys, gateway.settings.api_keys)
    queue = ReviewQueue(gateway, database_location(gateway.settings.database), settings, metrics)
    app.include_router(review_routes(queue, moderators))
    app.include_router(webhook_routes(settings, queue.accept))
    if settings.perspective_feedback:
        gateway.on_feedback = queue.suggest


async def _refuse() -> None:
    message = "this service keeps no flags; set a webhook's secret, or start it with --database"
    raise NotFound(message, code="review_not_configured")
