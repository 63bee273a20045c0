"""A real kube-apiserver with etcd, on loopback. It has no controllers or nodes, so nothing runs."""

import json
import secrets
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.k8s.programs import daemon, output_of, program
from tests.servers import free_port, wait_until


@dataclass(frozen=True)
class Cluster:
    kubeconfig: Path

    def kubectl(self, *args, objects=()):
        """`objects` go to standard input. No kubeconfig or cache of the user's is touched."""
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.kubeconfig.parent}/cache"]
        return subprocess.run(
            [program("kubectl"), *own, *map(str, args)],
            # Not as a List, whose fields kubectl would check itself in the server's place.
            input="\n".join(map(json.dumps, objects)),
            capture_output=True,
            text=True,
            timeout=300,
        )

    def must(self, *args, objects=()):
        """The output of a command that has to succeed without a warning."""
        done = self.kubectl("--warnings-as-errors", *args, objects=objects)
        assert done.returncode == 0, done.stderr
        return done.stdout


@contextmanager
def running_cluster(folder):
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token = free_port(), secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
    output_of(
        "openssl", "ecparam", "-name", "prime256v1", "-genkey", "-out", folder / "accounts.key"
    )
    etcd = [
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    apiserver = [
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        "--cert-dir=.",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        # It would wait for the default account, which only a controller creates.
        "--disable-admission-plugins=ServiceAccount",
    ]
    cluster = Cluster(_write_kubeconfig(folder, port, token))
    with (
        daemon("etcd", *etcd, folder=folder) as check_etcd,
        daemon("kube-apiserver", *apiserver, folder=folder) as check_apiserver,
    ):

        def ready():
            check_etcd()
            check_apiserver()
            time.sleep(0.2)
            with suppress(OSError, httpx.TransportError):
                trust = ssl.create_default_context(cafile=folder / "apiserver.crt")
                url = f"https://127.0.0.1:{port}/readyz"
                return httpx.get(url, verify=trust, trust_env=False).is_success

        wait_until(ready)
        yield cluster


def _write_kubeconfig(folder, port, token):
    server = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": str(folder / "apiserver.crt"),
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    path = folder / "kubeconfig"
    path.write_text(json.dumps(config))
    return path


def pod_from(name, template, claims=()):
    """The Pod that a controller would make from a template."""
    metadata = {**template["metadata"], "name": name, "namespace": "comity"}
    volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    spec = {**template["spec"], "volumes": template["spec"].get("volumes", []) + volumes}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
