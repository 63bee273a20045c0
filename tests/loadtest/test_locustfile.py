"""benchmarks/locustfile.py, under the real Locust."""

import json
import os
import subprocess
import sys

from benchmarks.bench import ROOT
from tests.loadtest.stand_ins import http_stand_in
from tests.servers import PATIENCE_S, free_port, wait_until

LOCUST = [sys.executable, "-m", "locust"]
HEADLESS = ["-f", str(ROOT / "benchmarks/locustfile.py"), "--headless", "--json", "--users", "2"]
HEADLESS += ["--spawn-rate", "2", "--stop-timeout", "120"]


def run_until(condition, *flags):
    """Locust's exit code, and its figures for the one route."""
    with subprocess.Popen([*LOCUST, *HEADLESS, *map(str, flags)], stdout=subprocess.PIPE) as locust:
        try:
            wait_until(lambda: locust.poll() is not None or condition())
        finally:
            locust.terminate()
        [figures] = json.loads(locust.communicate(timeout=PATIENCE_S)[0])
    return locust.returncode, figures


def test_a_real_service_answers_every_request(service):
    def answered():
        return service.metric("comity_requests_total", route="/v1/analyze", status="200")

    before = answered()
    code, figures = run_until(lambda: answered() > before + 4, "--host", service.url)
    assert (code, figures["name"], figures["num_failures"]) == (0, "/v1/analyze", 0)


def test_workers_get_the_script_and_options_from_the_master_and_count_bad_200s(tmp_path):
    (texts := tmp_path / "texts.txt").write_text("Größe stimmt\r\n\r\n", encoding="utf-8-sig")
    port = str(free_port())
    master = ["--master", "--master-bind-host", "127.0.0.1", "--master-bind-port", port]
    master += ["--expect-workers", 2, "--route", "toxicity", "--batch", 2, "--texts", texts]
    worker = [*LOCUST, "-f", "-", "--worker", "--master-host", "127.0.0.1", "--master-port", port]
    workers = [
        subprocess.Popen(worker, cwd=tmp_path, env={**os.environ, "COMITY_API_KEY": key})
        for key in ("one", "two")
    ]
    try:
        with http_stand_in(contents=(b'{"results": []}', b"<html>"), delay_s=0.01) as server:
            code, figures = run_until(
                lambda: len(server.keys) == 2 and len(server.bodies) > 10,
                *master,
                *("--host", server.url),
            )
    finally:
        for process in workers:
            process.kill()
            process.wait()

    assert (server.keys, server.paths) == ({"Bearer one", "Bearer two"}, {"/v1/toxicity"})
    assert json.loads(server.bodies[0]) == {"texts": ["Größe stimmt"] * 2}
    assert code == 1 and 0 < figures["num_failures"] < figures["num_requests"]
