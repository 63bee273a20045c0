"""The Locust users, and the process that runs them.

Locust patches the standard library for gevent when it is imported, so `driver` starts this
module in an interpreter of its own. Orders arrive on standard input and reports leave on
standard output, one JSON object a line.
"""

import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, cycle
from time import perf_counter, process_time
from typing import Any

import gevent
from gevent.pool import Pool
from locust import User, task
from locust.env import Environment
from locust.exception import StopUser

from comity.loadtest.scenario import MAX_IN_FLIGHT, NOT_SENT, OK, Sample, Stage, Target
from comity.loadtest.senders import GrpcSender, HttpSender

_REPORT_EVERY_S = 0.25


class _Swarm:
    """One stage's clock and requests, shared by its users."""

    def __init__(
        self, sender: HttpSender | GrpcSender, path: str, bodies: Iterator[bytes], stage: Stage
    ) -> None:
        self._sender, self._path, self._bodies, self._stage = sender, path, bodies, stage
        self._environment = Environment(user_classes=[self._user()], catch_exceptions=False)
        self._environment.events.request.add_listener(self._record)
        self._samples: list[Sample] = []
        self._begin = perf_counter()
        self._zero = self._begin + stage.warm_up_s
        self._end = self._zero + stage.duration_s

    def run(self) -> None:
        """Apply the load, then wait for every request that is still out."""
        cpu_before = process_time()
        runner = self._environment.create_local_runner()
        user = self._environment.user_classes[0]
        users = runner.spawn_users({user.__name__: self._stage.concurrency or 1})
        running = [user.greenlet for user in users]
        while True:
            gevent.joinall(running, timeout=_REPORT_EVERY_S, raise_error=True)
            running = [greenlet for greenlet in running if not greenlet.dead]
            samples, self._samples = self._samples, []
            now = perf_counter()
            cpu_share = (process_time() - cpu_before) / (now - self._begin)
            _report(samples=samples, now_s=now - self._zero, cpu_share=cpu_share, last=not running)
            if not running:
                break
        runner.quit()

    def _user(self) -> type[User]:
        behaviour = self._call_in_turn if self._stage.rate is None else self._arrive_on_schedule

        class Caller(User):
            @task
            def call(self) -> None:
                behaviour()
                raise StopUser

        return Caller

    def _call_in_turn(self) -> None:
        while (now := perf_counter()) < self._end:
            self._request(now)
            # A refused connection returns at once, without letting the others run.
            gevent.sleep(0)

    def _arrive_on_schedule(self) -> None:
        """An open loop: no answer is awaited, so a slow service does not slow the arrivals."""
        assert self._stage.rate is not None
        in_flight = Pool(MAX_IN_FLIGHT)
        for number in count():
            offset_s = number / self._stage.rate
            if offset_s >= self._stage.warm_up_s + self._stage.duration_s:
                break
            due = self._begin + offset_s
            gevent.sleep(max(0.0, due - perf_counter()))
            if in_flight.full():
                self._fire(due, perf_counter(), NOT_SENT, 0)
            else:
                in_flight.spawn(self._request, due)
        in_flight.join(raise_error=True)
        gevent.sleep(max(0.0, self._end - perf_counter()))

    def _request(self, due: float) -> None:
        sent = perf_counter()
        answer = self._sender.send(self._path, next(self._bodies))
        self._fire(due, sent, answer.outcome, len(answer.content))

    def _fire(self, due: float, sent: float, outcome: str, length: int) -> None:
        latency_s = perf_counter() - due
        self._environment.events.request.fire(
            request_type="POST",
            name=self._path,
            response_time=latency_s * 1000,
            response_length=length,
            exception=None if outcome == OK else outcome,
            context={"sample": Sample(due - self._zero, sent - due, latency_s, outcome)},
        )

    def _record(self, context: dict[str, Sample], **_: Any) -> None:
        # Locust's own statistics round each time to two digits, too coarse for an objective.
        self._samples.append(context["sample"])


def _report(**report: Any) -> None:
    print(json.dumps(report), flush=True)


def _allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MAX_IN_FLIGHT + 100
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def main() -> None:
    """Read the target, then follow orders: one with a stage is run, one without is sent once."""
    _allow_many_connections()
    target = Target(**json.loads(sys.stdin.readline()))
    sender = GrpcSender(target) if target.is_grpc else HttpSender(target)
    for order in map(json.loads, sys.stdin):
        bodies = cycle([b64decode(body) for body in order["bodies"]])
        if order["stage"]:
            _Swarm(sender, order["path"], bodies, Stage(**order["stage"])).run()
        else:
            answer = sender.send(order["path"], next(bodies))
            _report(outcome=answer.outcome, content=b64encode(answer.content).decode())
