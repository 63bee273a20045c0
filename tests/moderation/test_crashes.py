"""Nothing that was acknowledged is lost: not to an outage, and not to SIGKILL.

`COMITY_TEST_DELIVERIES=1000` runs it at full size.
"""

import itertools
import os
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx

from comity.moderation.store.database import Database
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.site import LabellingGitHub, Receiver, Site, comment, edited, environment
from tests.servers import running_service, started_service, wait_until

DELIVERIES = int(os.environ.get("COMITY_TEST_DELIVERIES", 120))
SENDERS = 4
# A post's text when it is created, and after its edit.
HISTORIES = [(CALM, CALM), (ABUSIVE, CALM), (CALM, ABUSIVE), (ABUSIVE, f"{ABUSIVE} Really.")]


class Senders:
    """They send each delivery until a gateway acknowledges it, but only as many as are allowed."""

    def __init__(self, gateways):
        self.acknowledged, self.stopped = [], False
        self._gateways, self._turn = gateways, itertools.count()
        self._allowed = threading.Semaphore(0)

    def allow(self, count):
        self._allowed.release(count)

    def stop(self):
        self.stopped = True
        self.allow(DELIVERIES)

    def send(self, payloads):
        for payload in payloads:
            self._allowed.acquire()
            wait_until(lambda payload=payload: self.stopped or self._try(payload))

    def _try(self, payload):
        gateway = self._gateways[next(self._turn) % len(self._gateways)]
        with suppress(httpx.TransportError):
            response = callers.deliver(gateway, "issue_comment", payload)
            if response.status_code != 503:
                assert response.status_code == 202, response.text
                self.acknowledged.append((payload["comment"]["id"], response.json()["id"]))
                return True
        return False


def test_every_acknowledged_delivery_reaches_the_callback_in_order(new_location, repository):
    location, posts = new_location(), []
    for number, (first, second) in zip(range(DELIVERIES // 2), itertools.cycle(HISTORIES)):
        payload = comment(repository, first, number=number + 1)
        posts.append((payload, edited(payload, second)))
    with ExitStack() as stack:
        github, receiver = stack.enter_context(LabellingGitHub()), stack.enter_context(Receiver())
        env = environment(location, github, receiver)
        # Two gateways start together, and so both try to create the tables.
        count = 2 if "://" in location else 1
        gateways = [stack.enter_context(started_service(env)) for _ in range(count)]
        for gateway in gateways:
            gateway.wait_until_ready()
        senders, pool = Senders(gateways), stack.enter_context(ThreadPoolExecutor(SENDERS))
        stack.callback(senders.stop)
        sending = [pool.submit(senders.send, post) for post in posts]

        # The first third meets a callback that is down, and the kill comes amid the second.
        receiver.down = True
        senders.allow(DELIVERIES // 3)
        wait_until(lambda: len(senders.acknowledged) == DELIVERIES // 3 and receiver.refused)
        receiver.down = False
        senders.allow(DELIVERIES // 3)
        wait_until(lambda: len(senders.acknowledged) >= DELIVERIES // 2)
        gateways[0].process.kill()
        gateways[0].process.wait()
        # Another gateway takes over its jobs. On SQLite, that has to be a new one.
        gateways[0] = gateways[1] if count > 1 else stack.enter_context(running_service(env))
        senders.allow(DELIVERIES)
        for sent in sending:
            sent.result()
        database = stack.enter_context(Database(location))
        site = Site(gateways[0], location, database, github, receiver)
        site.post("/v1/review/failures/retry", {})
        site.settle()
        flags = list(all_flags(site, "open"))
        # Decisions reach the callback only where the operator asks for that.
        dismissed = site.decide(flags[0], "dismiss")["source"]["number"]

    sent, received = defaultdict(list), defaultdict(list)
    for post_id, verdict_id in senders.acknowledged:
        sent[post_id].append(verdict_id)
    for verdict in receiver.about(repository):
        received[verdict["source"]["id"]].append(verdict["id"])
    assert len(senders.acknowledged) == len(posts) * 2
    # A gateway that is killed after a callback, but before recording it, repeats that one.
    once = {post: [one for one, _ in itertools.groupby(ids)] for post, ids in received.items()}
    assert once == sent
    expected = {
        first["issue"]["number"]: second["comment"]["body"]
        for first, second in posts
        if ABUSIVE in first["comment"]["body"] + second["comment"]["body"]
    }
    assert sorted(
        (flag["source"]["number"], (flag["current_texts"] or flag["texts"])["body"])
        for flag in flags
    ) == sorted(expected.items())
    threads = github.repository(repository).threads
    assert {n for n in threads if threads[n].labels} == {*expected} - {dismissed}


def all_flags(site, status):
    page = site.get("/v1/flags", status=status)
    yield from page["flags"]
    while page["next"]:
        page = site.get("/v1/flags", status=status, cursor=page["next"])
        yield from page["flags"]


def test_while_the_database_is_down_webhooks_get_503_and_scoring_goes_on(postgresql, repository):
    location = postgresql.new_database()

    def assert_refuses_only_webhooks(site):
        refused = callers.deliver(site.service, "issue_comment", comment(repository))
        assert refused.status_code == site.call("GET", "/v1/flags").status_code == 503
        assert refused.json()["error"]["code"] == "database_unavailable"
        assert callers.analyze(site.service, ABUSIVE, ["toxicity"])["toxicity"]["label"] == "toxic"
        assert site.call("GET", "/readyz").status_code == 200

    with LabellingGitHub() as github, Receiver() as receiver, ExitStack() as stack:
        with postgresql.stopped():
            service = stack.enter_context(running_service(environment(location, github, receiver)))
            site = Site(
                service, location, stack.enter_context(Database(location)), github, receiver
            )
            assert_refuses_only_webhooks(site)
        site.deliver(comment(repository))
        with postgresql.stopped():
            assert_refuses_only_webhooks(site)
        site.deliver(comment(repository))

        assert len(site.flags(repository)) == len(receiver.about(repository)) == 2
        assert service.metric("comity_database_errors_total") >= 4
        assert "the database is not available" in service.log()
        assert "password-of" not in service.log() and "idiot" not in service.log()
