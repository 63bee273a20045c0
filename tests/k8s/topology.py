"""Running rendered manifests as local processes, in place of a kubelet.

Only addresses and paths are changed: ports and Service names become loopback ports, the image's
bento becomes the built one, and volumes become folders.
"""

import itertools
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
from bentoml._internal.container.generate import BENTO_PATH

from tests.k8s.balancer import Balancer
from tests.k8s.manifests import selects
from tests.servers import free_port, wait_until

API_KEY = "key-from-the-secret"
AUTHORIZATION = {"authorization": f"Bearer {API_KEY}"}
SECRETS = {
    "comity-secrets": {"COMITY_API_KEYS": API_KEY},
    "comity-loadtest": {"COMITY_API_KEY": API_KEY},
}
_PORT_SETTINGS = {"http": "COMITY_PORT", "grpc": "COMITY_GRPC_PORT"}
_SANDBOX = ["bwrap", "--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"]


@cache
def can_sandbox():
    """Whether bubblewrap can give pods their read-only root. Without it they run unconfined."""
    return bool(shutil.which("bwrap")) and (
        subprocess.run([*_SANDBOX, "--unshare-net", "true"], capture_output=True).returncode == 0
    )


class Pod:
    def __init__(self, topology, name, component, *, offline):
        self.name, self.component = name, component
        self.template = topology.manifests.pod(component)
        self.container = topology.manifests.container(component)
        self.ports = {port["name"]: free_port() for port in self.container.get("ports", [])}
        self._log = topology.folder / f"{name}.log"
        self._topology = topology
        self._paths = {BENTO_PATH: topology.bento}
        self._writable = []
        self._mount_volumes(topology.folder / name)

        command = [*self.container["command"], *self.container.get("args", [])]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self._sandbox(offline), *map(self._local, command)],
                env=self._environment(),
                cwd=self._local(self.container["workingDir"]),
                stdout=log,
                stderr=log,
            )

    @property
    def url(self):
        return f"http://127.0.0.1:{self.ports['http']}"

    @property
    def main(self):
        """The container's own process, which is the sandbox's child if there is a sandbox."""
        process = psutil.Process(self.process.pid)
        return process.children()[0] if can_sandbox() else process

    def log(self):
        return self._log.read_text()

    def passes(self, probe):
        request = self.container[probe]["httpGet"]
        url = f"http://127.0.0.1:{self.ports[request['port']]}{request['path']}"
        try:
            return self._topology.http.get(url).is_success
        except httpx.TransportError:
            return False

    def wait_until_ready(self):
        def started():
            assert self.process.poll() is None, self.log()
            return self.passes("startupProbe") and self.passes("readinessProbe")

        wait_until(started)

    def kill(self):
        if self.process.poll() is None:
            with suppress(psutil.NoSuchProcess, IndexError):
                self.main.kill()
            self.process.kill()
        self.process.wait()

    def _mount_volumes(self, scratch):
        volumes = {volume["name"]: volume for volume in self.template["spec"]["volumes"]}
        for mount in self.container["volumeMounts"]:
            volume = volumes[mount["name"]]
            if "emptyDir" in volume:
                folder = scratch / mount["name"]
                folder.mkdir(parents=True)
                self._writable.append(folder)
            else:
                folder = self._topology.claims[volume["persistentVolumeClaim"]["claimName"]]
            self._paths[mount["mountPath"]] = folder

    def _sandbox(self, offline):
        if not can_sandbox():
            return []
        context = self.template["spec"]["securityContext"]
        return [
            *_SANDBOX,
            *("--uid", str(context["runAsUser"]), "--gid", str(context["runAsGroup"])),
            *(part for folder in self._writable for part in ("--bind", folder, folder)),
            *(["--unshare-net"] if offline else []),
            "--die-with-parent",
        ]

    def _environment(self):
        variables = self._topology.manifests.environment(self.component, SECRETS)
        return {
            "PATH": os.pathsep.join([str(self._topology.programs), os.environ["PATH"]]),
            # The first two are set by the image.
            "BENTOML_CONTAINERIZED": "true",
            "PYTHONUNBUFFERED": "1",
            "TMPDIR": self._local("/tmp"),
            **{name: self._local(value) for name, value in variables.items()},
            **{_PORT_SETTINGS[name]: str(port) for name, port in self.ports.items()},
        }

    def _local(self, value):
        for path, folder in self._paths.items():
            if Path(value).is_relative_to(path):
                return str(folder / Path(value).relative_to(path))
        flag, scheme, address = value.partition("http://comity")
        if scheme:
            return flag + self._topology.resolve(scheme + address)
        return "127.0.0.1" if value == "0.0.0.0" else value


class Topology:
    def __init__(self, manifests, bento, folder, *, claims=None, python=sys.executable):
        """`claims` gives the folder of each volume claim; `python` stands in for the image's."""
        self.manifests, self.bento, self.folder = manifests, Path(bento), folder
        self.claims = claims or {}
        self.programs = Path(python).parent
        self.http = httpx.Client(headers=AUTHORIZATION, timeout=150, trust_env=False)
        self.pods = []
        self._numbers = itertools.count()
        self._balancers = {
            (service["metadata"]["name"], port["port"]): (service, port["targetPort"], Balancer())
            for service in manifests.of_kind("Service")
            for port in service["spec"]["ports"]
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pod in self.pods:
            pod.kill()
        for *_, balancer in self._balancers.values():
            balancer.close()
        self.http.close()

    @property
    def url(self):
        return self.resolve("http://comity-gateway:3000")

    @property
    def grpc_address(self):
        return self.resolve("http://comity-gateway:50051").removeprefix("http://")

    def resolve(self, url):
        """The loopback URL for a Service's. One that no Service offers is a `KeyError`."""
        parts = urlsplit(url)
        *_, balancer = self._balancers[parts.hostname, parts.port]
        return f"http://127.0.0.1:{balancer.port}{parts.path}"

    def launch(self, component, *, offline=False):
        """Start a pod, which no Service knows of yet."""
        pod = Pod(self, f"comity-{component}-{next(self._numbers)}", component, offline=offline)
        self.pods.append(pod)
        return pod

    def start(self, *components):
        """Start pods, and add each to its Services when its own probes pass."""
        pods = [self.launch(component) for component in components]
        for pod in pods:
            pod.wait_until_ready()
            for port, balancer in self._services_of(pod):
                balancer.endpoints |= {port}
        return pods

    def withdraw(self, pod):
        """Stop sending new connections to a pod."""
        for port, balancer in self._services_of(pod):
            balancer.endpoints -= {port}

    def running(self, *components):
        return [
            pod for pod in self.pods if pod.component in components and pod.process.poll() is None
        ]

    def wait_for_runners(self):
        wait_until(lambda: self.http.get(f"{self.url}/readyz").is_success)

    def _services_of(self, pod):
        for service, port_name, balancer in self._balancers.values():
            selector = {"matchLabels": service["spec"]["selector"]}
            if selects(selector, pod.template["metadata"]["labels"]):
                yield pod.ports[port_name], balancer
