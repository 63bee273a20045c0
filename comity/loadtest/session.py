"""A whole load test: a trial request to each route, then every stage in turn."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from math import inf

from rich.console import Console
from rich.live import Live
from rich.progress import Progress

from comity.errors import BadInput, Unavailable
from comity.loadtest.generator import Generator
from comity.loadtest.routes import encode
from comity.loadtest.scenario import CONNECTION_FAILED, INVALID, OK, TIMEOUT, Request, Stage, Target
from comity.loadtest.summary import Objectives, Result, summarize

_BUSY = ("429", "RESOURCE_EXHAUSTED", "504")
_DOWN = (CONNECTION_FAILED, TIMEOUT, "502", "503", "UNAVAILABLE", "DEADLINE_EXCEEDED")


def run_stages(
    target: Target, stages: Sequence[Stage], texts: Sequence[str], objectives: Objectives, seed: int
) -> tuple[list[Result], bool]:
    """The stages' results, and whether Ctrl-C cut them short."""
    requests = {
        (route, batch): encode(route, texts, batch, target.is_grpc, seed)
        for route, batch in dict.fromkeys((stage.route, stage.batch) for stage in stages)
    }
    for first, *_ in requests.values():
        _send_trial(target, first)
    results = []
    for stage in stages:
        generator = Generator(target, cycle(requests[stage.route, stage.batch]), stage.warm_up_s)
        seconds, interrupted = stage.duration_s, False
        try:
            _run_with_progress(generator, stage)
        except KeyboardInterrupt:
            seconds = min(max(generator.elapsed_s() - stage.warm_up_s, 0.0), seconds)
            interrupted = True
        results.append(
            summarize(stage, generator.samples, seconds, generator.cores_used, objectives)
        )
        if interrupted:
            return results, True
    return results, False


def _run_with_progress(generator: Generator, stage: Stage) -> None:
    total_s, progress = stage.warm_up_s + stage.duration_s, Progress()
    task = progress.add_task(f"{stage.route}, {stage.load}", total=total_s)

    def bar() -> Progress:
        progress.update(task, completed=generator.elapsed_s())
        return progress

    with Live(console=Console(stderr=True), get_renderable=bar, transient=True):
        if stage.rate is None:
            generator.closed_loop(stage.concurrency or 1, total_s)
        else:
            generator.open_loop(stage.rate, total_s)


def _send_trial(target: Target, request: Request) -> None:
    """Report a wrong address, key or certificate at once, and by its cause."""
    generator = Generator(target, [request])
    generator.closed_loop(1, inf)
    outcome, content = generator.last_response
    where = f"{target.url.rstrip('/')}{request.path}"
    if outcome == OK or outcome in _BUSY:
        return
    if outcome == INVALID:
        raise BadInput(f"{where} does not answer in JSON as Comity does; check --url")
    if outcome in ("401", "UNAUTHENTICATED"):
        reason = "refused the key" if target.api_key else "needs a key"
        raise BadInput(f"{where} {reason}; give one with --api-key or COMITY_API_KEY")
    reason = f"{outcome}: {_message(content)}".removesuffix(": ")
    if outcome in _DOWN:
        hint = "; for a private authority, give --ca-file" if "CERTIFICATE" in reason else ""
        raise Unavailable(f"no answer from {where} ({reason}){hint}")
    raise BadInput(f"{where} refused a trial request ({reason})")


def _message(content: bytes) -> str:
    """The service's explanation, made safe for a terminal."""
    text = content.decode(errors="replace")
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    return "".join(filter(str.isprintable, " ".join(text.split())))[:300]
