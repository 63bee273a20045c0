"""Running rendered manifests as local processes, in place of a kubelet.

Only addresses and paths are changed: ports and Service names become loopback ports, the image's
bento becomes the built one, and volumes become folders.
"""

import itertools
import os
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx
import psutil
from bentoml._internal.container.generate import BENTO_PATH

from tests.k8s.balancer import Balancer
from tests.k8s.manifests import selects
from tests.k8s.programs import find_program
from tests.servers import PATIENCE_S, Service, free_port, wait_until
from tests.service.environments import environment_with

API_KEY = "key-from-the-secret"
RUNNER_KEY = "runner-key-from-the-secret"
GITHUB_TOKEN = "token-from-the-secret"
AUTHORIZATION = {"authorization": f"Bearer {API_KEY}"}
SECRETS = {
    "comity-secrets": {
        "COMITY_API_KEYS": API_KEY,
        "COMITY_RUNNER_KEY": RUNNER_KEY,
        "COMITY_GITHUB_TOKEN": GITHUB_TOKEN,
    },
    "comity-loadtest": {"COMITY_API_KEY": API_KEY},
}
_PORT_SETTINGS = {"http": "COMITY_PORT", "grpc": "COMITY_GRPC_PORT"}
_BWRAP = find_program("bwrap")
_SANDBOX = [_BWRAP, "--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"]


class Image(NamedTuple):
    """What stands in for the container image."""

    bento: Path
    python: Path

    @classmethod
    def of(cls, bento, folder):
        """Its Python has only the packages that the bento asks for, and Comity is not one."""
        requirements = (bento / "env" / "python" / "requirements.txt").read_text().splitlines()
        return cls(bento, environment_with(folder, requirements))


@cache
def can_sandbox():
    """Whether bubblewrap can give pods their read-only root. Without it they run unconfined."""
    return bool(_BWRAP) and (
        subprocess.run([*_SANDBOX, "--unshare-net", "true"], capture_output=True).returncode == 0
    )


class Pod(Service):
    def __init__(self, topology, name, component, *, offline, args):
        self.name, self.component = name, component
        self.template = topology.manifests.pod(component)
        self.container = topology.manifests.container(component)
        self.ports = {port["name"]: free_port() for port in self.container.get("ports", [])}
        self.paths = {BENTO_PATH: topology.image.bento}
        self._topology = topology
        self._writable = []
        self._mount_volumes(topology.folder / name)

        command = [*self.container["command"], *self.container.get("args", []), *args]
        log_path = topology.folder / f"{name}.log"
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [*self._sandbox(offline), *map(self._local, command)],
                env=self._environment(),
                cwd=self._local(self.container["workingDir"]),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        urls = {name: f"127.0.0.1:{port}" for name, port in self.ports.items()}
        super().__init__(process, log_path, f"http://{urls.get('http')}", urls.get("grpc", ""))

    @property
    def main(self):
        """The container's own process, which is the sandbox's child if there is a sandbox."""
        process = psutil.Process(self.process.pid)
        return process.children()[0] if can_sandbox() else process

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
            return all(map(self.passes, ("startupProbe", "readinessProbe", "livenessProbe")))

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
            self.paths[mount["mountPath"]] = folder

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
            "PATH": os.pathsep.join([str(self._topology.image.python.parent), os.environ["PATH"]]),
            # The first two are set by the image.
            "BENTOML_CONTAINERIZED": "true",
            "PYTHONUNBUFFERED": "1",
            "CUDA_VISIBLE_DEVICES": "",
            # No test may reach GitHub: one that wants look-ups names its own stand-in.
            "COMITY_GITHUB_API_URL": f"http://127.0.0.1:{free_port()}",
            "TMPDIR": self._local("/tmp"),
            **{name: self._local(value) for name, value in variables.items()},
            **{_PORT_SETTINGS[name]: str(port) for name, port in self.ports.items()},
        }

    def _local(self, value):
        for path, folder in self.paths.items():
            if Path(value).is_relative_to(path):
                return str(folder / Path(value).relative_to(path))
        flag, scheme, address = value.partition("http://comity")
        if scheme:
            return flag + self._topology.resolve(scheme + address)
        return "127.0.0.1" if value == "0.0.0.0" else value


class Topology:
    def __init__(self, manifests, image, folder, *, claims=None):
        """`claims` gives the folder of each volume claim."""
        self.manifests, self.image, self.folder = manifests, image, folder
        self.claims = claims or {}
        self.http = httpx.Client(headers=AUTHORIZATION, timeout=PATIENCE_S, trust_env=False)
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

    def endpoints(self, service, port):
        """The ready pods' addresses, as DNS gives them for a headless Service."""
        *_, balancer = self._balancers[service, port]
        return [f"127.0.0.1:{port}" for port in sorted(balancer.endpoints)]

    def resolve(self, url):
        """The loopback URL for a Service's. One that no Service offers is a `KeyError`."""
        parts = urlsplit(url)
        *_, balancer = self._balancers[parts.hostname, parts.port]
        return f"http://127.0.0.1:{balancer.port}{parts.path}"

    def launch(self, component, *, offline=False, args=()):
        """Start a pod, which no Service knows of yet."""
        name = f"comity-{component}-{next(self._numbers)}"
        pod = Pod(self, name, component, offline=offline, args=args)
        self.pods.append(pod)
        return pod

    def start(self, *components):
        """Start pods, and add each to its Services when its own probes pass."""
        pods = [self.launch(component) for component in components]
        for pod in pods:
            pod.wait_until_ready()
            self.admit(pod)
        return pods

    def admit(self, pod):
        for port, balancer in self._services_of(pod):
            balancer.endpoints |= {port}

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
