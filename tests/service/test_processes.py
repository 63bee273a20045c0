"""`comity serve --processes`. Every test leaves the shared service whole."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import httpx
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from comity.hosting import children as supervision
from comity.rpc import comity_pb2 as pb
from comity.rpc import comity_pb2_grpc
from tests.servers import PATIENCE_S, running_service, wait_until
from tests.service.gated import until
from tests.service.holding import Brake
from tests.service.samples import PLAIN, RUDE, TEXTS, THREAD, account, client_of, only

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.exports.append(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        server.exports = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def brake(tmp_path_factory):
    return Brake(tmp_path_factory.mktemp("brake"))


@pytest.fixture(scope="module")
def tree(collector, brake, tmp_path_factory):
    env = {
        **brake.env,
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
        "OTEL_BSP_SCHEDULE_DELAY": 200,
        "TMPDIR": tmp_path_factory.mktemp("t"),
    }
    with running_service(env, ["--processes"]) as service:
        yield service


def children(service):
    found = psutil.Process(service.process.pid).children()
    return {child.cmdline()[child.cmdline().index("--runner") + 1]: child for child in found}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/analyze", {"texts": TEXTS}),
        ("/v1/analyze", {"texts": [""]}),
        ("/v1/bots", {"accounts": [account()], "explain": True, "use_login": True}),
        ("/v1/bots", {"accounts": [{"login": "a", "events": [{}]}]}),
        ("/v1/threads", {"threads": [THREAD]}),
    ],
)
def test_a_process_apart_changes_no_answer(tree, client, path, body):
    with client_of(tree) as apart:
        response, expected = apart.post(path, json=body), client.post(path, json=body)
    assert (response.status_code, response.json()) == (expected.status_code, expected.json())


def test_the_gateway_exports_its_childrens_metrics(tree):
    wait_until(lambda: tree.metric("comity_runner_up") == tree.metric("comity_model_info") == 4)
    assert tree.metric("comity_queue_limit_tokens", runner="tone") > 0


def test_one_trace_reaches_the_runner_without_text_or_query(tree, collector):
    def spans():
        found = {
            resource_attribute.value.string_value: span
            for export in map(ExportTraceServiceRequest.FromString, collector.exports)
            for group in export.resource_spans
            for resource_attribute in group.resource.attributes
            if resource_attribute.key == "service.name"
            for scope in group.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == TRACE
        }
        return len(found) == 2 and found

    with client_of(tree, headers={"traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}) as client:
        client.post("/v1/toxicity?key=k3y", json={"texts": [RUDE]})
    found = wait_until(spans)
    assert found["comity-gateway"].name == "/v1/toxicity"
    assert found["comity-toxicity"].parent_span_id == found["comity-gateway"].span_id
    assert not any(b"k3y" in export or b"idiot" in export for export in collector.exports)


def test_a_runner_killed_under_load_leaves_no_request_hanging_and_comes_back(tree, brake):
    statuses, stop = Counter(), threading.Event()

    def load():
        with client_of(tree) as own:
            while not stop.wait(0.05):
                statuses[own.post("/v1/toxicity", json={"texts": [PLAIN] * 5}).status_code] += 1

    with (
        client_of(tree) as client,
        grpc.insecure_channel(tree.grpc_address) as channel,
        ThreadPoolExecutor(6) as pool,
    ):
        callers = [pool.submit(load) for _ in range(6)]
        try:
            wait_until(lambda: statuses[200] > 10)
            with brake.holding("start"):
                children(tree)["toxicity"].kill()
                wait_until(lambda: statuses[503] and client.get("/readyz").status_code == 503)
                assert_only_toxicity_is_down(tree, client, channel)
            wait_until(lambda: client.get("/readyz").status_code == 200)
            answered = statuses[200]
            wait_until(lambda: statuses[200] > answered + 10)
        finally:
            stop.set()
        for caller in callers:
            caller.result()
    assert set(statuses) == {200, 503}


def assert_only_toxicity_is_down(service, client, channel):
    assert service.metric("comity_runner_up", runner="toxicity") == 0
    for path in ("/livez", "/readyz?runners=false"):
        assert client.get(path).status_code == 200
    assert client.post("/v1/tone", json={"texts": [PLAIN]}).status_code == 200
    with pytest.raises(grpc.RpcError) as raised:
        comity_pb2_grpc.ComityStub(channel).Analyze(pb.AnalyzeRequest(texts=[PLAIN]))
    assert raised.value.code() == grpc.StatusCode.UNAVAILABLE
    check = health_pb2_grpc.HealthStub(channel).Check
    wait_until(lambda: check(health_pb2.HealthCheckRequest()).status == 2)


@pytest.mark.anyio
async def test_a_frozen_runner_is_replaced(monkeypatch):
    def answers(url):
        transport = httpx.HTTPTransport(uds=url.removeprefix("file://"))
        with httpx.Client(transport=transport, timeout=PATIENCE_S) as client:
            try:
                return client.get("http://runner/livez").is_success
            except httpx.TransportError:
                return False

    monkeypatch.setattr(supervision, "_PROBE_TIMEOUT_S", 0.5)
    monkeypatch.setattr(supervision, "_PROBE_EVERY_S", 0.1)
    others = set(psutil.Process().children())
    async with supervision.child_runners(["bots"], "k3y") as urls:
        (frozen,) = set(psutil.Process().children()) - others
        frozen.suspend()
        await until(lambda: not frozen.is_running())
        await until(lambda: answers(urls["bots"]))


def test_no_runner_outlives_a_killed_gateway(tmp_path_factory):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    env = {**only("bots"), "TMPDIR": tmp_path_factory.mktemp("t")}
    with running_service(env, ["--processes"]) as service:
        (runner,) = children(service).values()
        service.process.kill()
        wait_until(lambda: ended(runner))
