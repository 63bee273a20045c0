"""The review API. Every route needs a moderator's key."""

import logging
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from comity.api.bodies import parse_json
from comity.api.detectors import FLAGGING_LABELS
from comity.api.validation import validate
from comity.github import context
from comity.moderation import messages
from comity.moderation.moderators import Moderators
from comity.moderation.queue import ReviewQueue
from comity.moderation.store import actions, erasure, listing, outbox, statistics
from comity.serving.callers import mark_as_webhook

_Body = TypeVar("_Body", bound=BaseModel)
_FlagId = Annotated[int, Path(ge=1, le=messages.MAX_ID)]
_BEARER = HTTPBearer(scheme_name="moderatorKey", auto_error=False)

_log = logging.getLogger("comity.review")


def review_routes(queue: ReviewQueue, moderators: Moderators) -> APIRouter:
    """The router also starts and stops `queue`."""
    database = queue.database

    async def authenticate(
        response: Response, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> str:
        response.headers["Cache-Control"] = "no-store"
        moderator = moderators.identify(given.credentials if given else None)
        mark_as_webhook()  # A reported post is scored in the share that its delivery had.
        return moderator

    signed_in = Depends(authenticate)
    router = APIRouter(
        prefix="/v1",
        tags=["review"],
        dependencies=[signed_in],
        lifespan=queue.running,
        responses={"4XX": {"description": "A refusal, with `error.code` and `error.message`."}},
    )

    @router.get("/flags")
    async def list_flags(query: Annotated[messages.FlagQuery, Query()]) -> messages.FlagPage:
        """List flags, worst first."""
        page = await database.read(listing.page, query)
        return {"flags": list(map(queue.acting.with_offers, page["flags"])), "next": page["next"]}

    @router.post("/flags", status_code=201, openapi_extra=_takes(messages.ReportRequest))
    async def report_post(request: Request, moderator: str = signed_in) -> messages.Flag:
        """Report a post that the models missed."""
        return await queue.report(await _read(messages.ReportRequest, request), moderator)

    @router.get("/flags/{flag_id}")
    async def get_flag(flag_id: _FlagId) -> messages.Flag:
        """Read one flag."""
        return queue.acting.with_offers(await database.read(listing.one, flag_id))

    @router.get("/flags/{flag_id}/context")
    async def get_context(flag_id: _FlagId) -> context.Context:
        """Fetch the thread's title and the posts before a flagged one. They are not stored."""
        return await context.read(queue.github, (await database.read(listing.row, flag_id)).source)

    @router.delete("/flags/{flag_id}", status_code=204)
    async def erase_flag(flag_id: _FlagId, moderator: str = signed_in) -> None:
        """Erase one flag, with its text and decisions."""
        await queue.write(erasure.erase_flag, flag_id)
        _log.info("a flag was erased", extra={"moderator": moderator, "flag": flag_id})

    @router.post("/flags/{flag_id}/decision", openapi_extra=_takes(messages.DecisionRequest))
    async def decide(
        flag_id: _FlagId, request: Request, moderator: str = signed_in
    ) -> messages.Flag:
        """Confirm a flag and act on its post, dismiss it, or undo either."""
        decision = await _read(messages.DecisionRequest, request)
        return await queue.decide(flag_id, decision, moderator)

    @router.get("/review")
    async def overview(moderator: str = signed_in) -> messages.Overview:
        """Count what waits, and list the repositories and detectors."""
        counts = await database.read(outbox.counts)
        return {
            "moderator": moderator,
            "open_flags": await database.read(statistics.open_flags),
            "failing_jobs": sum(failing for _, failing in counts.values()),
            "repositories": await database.read(statistics.repositories),
            "detectors": list(FLAGGING_LABELS),
            "reasons": list(messages.REASONS),
            "retention_days": queue.settings.retention_days,
            "policy_error": queue.policies.refresh(),
        }

    @router.get("/review/trend")
    async def trend(query: Annotated[messages.TrendQuery, Query()]) -> messages.Trend:
        """Give the flags per 100 posts and the confirmed share, over time."""
        return await database.read(statistics.trend, query)

    @router.get("/review/thresholds")
    async def thresholds(
        query: Annotated[messages.ThresholdsQuery, Query()],
    ) -> messages.Thresholds:
        """Say what other thresholds would have done to the decided flags."""
        return await queue.thresholds(query)

    @router.get("/review/failures")
    async def list_failures() -> messages.FailingJobs:
        """List the jobs that keep failing."""
        return await database.read(outbox.failing)

    @router.post("/review/failures/retry", openapi_extra=_takes(messages.RetryRequest))
    async def retry_failures(request: Request) -> messages.JobCount:
        """Try jobs again now, rather than after their pause."""
        ids = (await _read(messages.RetryRequest, request)).ids
        queue.worker.resume()
        return {"jobs": await queue.write(outbox.retry, ids)}

    @router.post("/review/failures/discard", openapi_extra=_takes(messages.DiscardRequest))
    async def discard_failures(request: Request, moderator: str = signed_in) -> messages.JobCount:
        """Give up on jobs that keep failing."""
        ids = (await _read(messages.DiscardRequest, request)).ids
        count = await queue.write(actions.discard, ids)
        _log.info("jobs were discarded", extra={"moderator": moderator, "jobs": count})
        return {"jobs": count}

    @router.post("/review/erasures", openapi_extra=_takes(messages.ErasureRequest))
    async def erase_author(request: Request, moderator: str = signed_in) -> messages.Erased:
        """Erase all that is kept of an author's posts."""
        author = (await _read(messages.ErasureRequest, request)).author
        erased = await queue.write(erasure.erase_author, author)
        _log.info("an author was erased", extra={"moderator": moderator, "flags": erased["flags"]})
        return erased

    return router


async def _read(kind: type[_Body], request: Request) -> _Body:
    """FastAPI would read a body before the key is checked, and insist on its content type."""
    return validate(kind, parse_json(await request.body()))


def _takes(kind: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI entry of a body that `_read` reads."""
    content = {"application/json": {"schema": kind.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
