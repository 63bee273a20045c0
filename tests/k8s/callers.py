"""Steady load on both protocols, while a test replaces pods."""

import json
import threading
from contextlib import ExitStack

import grpc
import httpx

from comity.rpc import comity_pb2, comity_pb2_grpc
from tests.k8s.topology import AUTHORIZATION
from tests.servers import PATIENCE_S, wait_until
from tests.service.samples import PLAIN, RUDE

_CALLERS_PER_PROTOCOL = 3
_MOST_REQUESTS_EACH = 5000
# Leaves CPU time to the pods that are starting.
_PAUSE_S = 0.05
# The channel of docs/kubernetes.md.
_CONFIG = {"loadBalancingConfig": [{"round_robin": {}}]}
_OPTIONS = [("grpc.service_config", json.dumps(_CONFIG))]


class Callers:
    """Leaving the block fails if a request was lost or got another's answer. Nothing is retried."""

    def __init__(self, topology):
        self.answered = 0
        self._failures = []
        self._stop = threading.Event()
        self._clients = ExitStack()
        self._http = self._clients.enter_context(
            httpx.Client(base_url=topology.url, headers=AUTHORIZATION, timeout=PATIENCE_S)
        )
        gateways = "ipv4:" + ",".join(topology.endpoints("comity-grpc", 50051))
        channel = self._clients.enter_context(grpc.insecure_channel(gateways, _OPTIONS))
        self._grpc = comity_pb2_grpc.ComityStub(channel)
        self._threads = [
            threading.Thread(target=self._call, args=(ask, number))
            for number, ask in enumerate([self._over_http, self._over_grpc] * _CALLERS_PER_PROTOCOL)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._clients.close()
        assert not self._failures, self._failures

    def wait_until(self, condition):
        wait_until(lambda: self._failures or condition())
        assert not self._failures, self._failures

    def wait_for_answers(self, count):
        goal = self.answered + count
        self.wait_until(lambda: self.answered >= goal)

    def _call(self, ask, number):
        # Each caller has the rude text in a place of its own. Empty texts cost nothing to score.
        texts = [*[""] * number, RUDE, PLAIN]
        expected = ["toxic" if text == RUDE else "not_toxic" for text in texts]
        try:
            for _ in range(_MOST_REQUESTS_EACH):
                assert ask(texts) == expected
                self.answered += 1
                if self._stop.wait(_PAUSE_S):
                    return
            self._failures.append("the load ended before the test did")
        except Exception as error:
            self._failures.append(error)

    def _over_http(self, texts):
        answer = self._http.post("/v1/toxicity", json={"texts": texts}).raise_for_status()
        return [result["toxicity"]["label"] for result in answer.json()["results"]]

    def _over_grpc(self, texts):
        answer = self._grpc.Toxicity(
            comity_pb2.TextsRequest(texts=texts),
            metadata=list(AUTHORIZATION.items()),
            timeout=PATIENCE_S,
        )
        return [result.toxicity.label for result in answer.results]
