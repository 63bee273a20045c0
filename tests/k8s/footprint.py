"""Measures what the manifests' requests and limits rest on. It needs Linux.

Usage: python -m tests.k8s.footprint [OVERLAY ...]
"""

import json
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from comity.api.limits import MAX_BODY_BYTES
from comity.loadtest.samples import accounts, comments
from tests.k8s.manifests import SERVERS, render
from tests.k8s.topology import Image, Topology
from tests.service.bento import build_bento
from tests.service.samples import account, long_text

CALLERS = 8
FLOOD_CALLERS = 16


def memory_mib(pod, field):
    status = Path(f"/proc/{pod.main.pid}/status").read_text()
    return round(int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024)


def cpu_s(pod):
    return sum(pod.main.cpu_times()[:2])


def send(topology, route, bodies, callers):
    """How many answers had each status."""

    def post(body):
        url, headers = f"{topology.url}/v1/{route}", {"content-type": "application/json"}
        return topology.http.post(url, content=body, headers=headers).status_code

    with ThreadPoolExecutor(callers) as pool:
        return dict(Counter(pool.map(post, bodies)))


def cpu_ms_per_item(topology, route, field, items, batch):
    bodies = [json.dumps({field: items[at : at + batch]}) for at in range(0, len(items), batch)]
    before = [cpu_s(pod) for pod in topology.pods]
    assert send(topology, route, bodies, CALLERS) == {200: len(bodies)}
    spent = (cpu_s(pod) - start for pod, start in zip(topology.pods, before, strict=True))
    return [f"{1000 * seconds / len(items):.1f}" for seconds in spent]


def largest_requests():
    texts = [long_text(250_000, seed) for seed in (0, 10_000)]
    yield "analyze", {"texts": texts, "tone_step": False}
    events = account()["events"] * 10
    count = MAX_BODY_BYTES // (len(json.dumps(events)) + 100)
    yield "bots", {"accounts": [{"login": f"a{n}", "events": events} for n in range(count)]}


def measure(topology):
    def show(title, values):
        print(f"{title:<64}", *(f"{value:>10}" for value in values), flush=True)

    deployed = {item["metadata"]["name"] for item in topology.manifests.of_kind("Deployment")}
    components = [server for server in SERVERS if f"comity-{server}" in deployed]
    pods = topology.start(*components)
    topology.wait_for_runners()
    show("", components)
    show("MiB when ready", (memory_mib(pod, "VmRSS") for pod in pods))
    for route, field, items, batch in (
        ("analyze", "texts", comments(500), 10),
        ("analyze", "texts", comments(200), 1),
        ("bots", "accounts", list(islice(accounts(), 100)), 10),
    ):
        costs = cpu_ms_per_item(topology, route, field, items, batch)
        show(f"CPU ms an item, {route}, {batch} a request", costs)
    show("Highest MiB so far", (memory_mib(pod, "VmHWM") for pod in pods))
    for route, request in largest_requests():
        statuses = send(topology, route, [json.dumps(request)] * FLOOD_CALLERS, FLOOD_CALLERS)
        title = f"Highest MiB after a flood of {route}, {statuses}"
        show(title, (memory_mib(pod, "VmHWM") for pod in pods))


def main(overlays):
    with TemporaryDirectory() as name:
        folder = Path(name)
        image = Image.of(build_bento(folder / "bentoml"), folder / "image")
        for overlay in overlays:
            print(f"\noverlays/{overlay}")
            (folder / overlay).mkdir()
            with Topology(render(f"overlays/{overlay}"), image, folder / overlay) as topology:
                measure(topology)


if __name__ == "__main__":
    main(sys.argv[1:] or ["cpu", "one-pod"])
