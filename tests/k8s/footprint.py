"""Measures what the manifests' requests and limits rest on: `python -m tests.k8s.footprint`.

Arguments, such as `--input FILE`, go to `comity loadtest`. It takes about five minutes, on Linux.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from comity.serving.limits import MAX_BODY_BYTES, MAX_ITEMS
from tests.k8s.manifests import SERVERS, TEXT_RUNNERS, render
from tests.k8s.topology import API_KEY, Image, Topology
from tests.service.bento import build_bento
from tests.service.samples import RUDE, account, long_text

STAGES = [("analyze", 1), ("analyze", 10), *((route, 10) for route in (*TEXT_RUNNERS, "bots"))]
STAGE_S = 10
FLOOD_CALLERS = 32


def memory_mib(pod, field):
    status = Path(f"/proc/{pod.main.pid}/status").read_text()
    return round(int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024)


def cpu_s(pod):
    return sum(pod.main.cpu_times()[:2])


def cpu_ms_per_item(topology, route, batch):
    gateway = topology.pods[0]
    requests = gateway.metric("comity_requests_total", status="200")
    before = [cpu_s(pod) for pod in topology.pods]
    load = [f"--route={route}", f"--batch={batch}", f"--duration={STAGE_S}", "--warm-up=0"]
    target = [f"--url={topology.url}", f"--api-key={API_KEY}"]
    command = [sys.executable, "-m", "comity", "loadtest", *target, *load, *sys.argv[1:]]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    items = batch * (gateway.metric("comity_requests_total", status="200") - requests)
    spent = (cpu_s(pod) - start for pod, start in zip(topology.pods, before, strict=True))
    return [f"{1000 * seconds / items:.2f}" for seconds in spent]


def largest_requests():
    texts = [f"{RUDE} {long_text(250_000, seed)}" for seed in (0, 10_000)]
    for runner in TEXT_RUNNERS:
        yield runner, {"texts": texts}
    messages = [{"author": "x", "text": long_text(500, n * 20)} for n in range(MAX_ITEMS)]
    yield "threads", {"threads": [{"messages": messages}]}
    events = account()["events"] * 10
    count = MAX_BODY_BYTES // (len(json.dumps(events)) + 100)
    yield "bots", {"accounts": [{"login": f"a{n}", "events": events} for n in range(count)]}


def flood(topology, route, request):
    def send(body):
        url, headers = f"{topology.url}/v1/{route}", {"content-type": "application/json"}
        return topology.http.post(url, content=body, headers=headers).status_code

    with ThreadPoolExecutor(FLOOD_CALLERS) as pool:
        return dict(Counter(pool.map(send, [json.dumps(request).encode()] * FLOOD_CALLERS)))


def measure(topology, components):
    def show(title, values):
        print(f"{title:<60}", *(f"{value:>10}" for value in values), flush=True)

    pods = topology.start(*components)
    topology.wait_for_runners()
    show("", components)
    show("MiB when ready", (memory_mib(pod, "VmRSS") for pod in pods))
    for route, batch in STAGES:
        show(f"CPU ms an item, {route}, {batch} a request", cpu_ms_per_item(topology, route, batch))
    show("highest MiB so far", (memory_mib(pod, "VmHWM") for pod in pods))
    for route, request in largest_requests():
        title = f"after a flood of {route} {flood(topology, route, request)}"
        show(title, (memory_mib(pod, "VmHWM") for pod in pods))


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        image = Image.of(build_bento(folder / "bentoml"), folder / "image")
        for overlay, components in (("cpu", SERVERS), ("one-pod", ["gateway"])):
            print(f"\noverlays/{overlay}")
            (folder / overlay).mkdir()
            with Topology(render(f"overlays/{overlay}"), image, folder / overlay) as topology:
                measure(topology, components)


if __name__ == "__main__":
    main()
