"""The built image, run as its own user on a read-only root. `make image-test` runs this file.

It does so in a network of its own with nothing but loopback, so the image's real ports are used.
"""

import hmac
import json
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import grpc
import httpx
import psutil
import pytest

from comity.rpc import comity_pb2, comity_pb2_grpc
from tests.k8s.manifests import ROOT, render
from tests.k8s.programs import program
from tests.servers import PATIENCE_S, Service, wait_until
from tests.service.samples import DELIVERY, PLAIN, RUDE

FOLDER = ROOT / ".tools" / "image"
URL = "http://127.0.0.1:3000"
KEYED = {"authorization": "Bearer k3y"}
SECRETS = {
    "COMITY_API_KEYS": "k3y",
    "COMITY_MODERATOR_KEYS": "lead:moderator-k3y",
    "COMITY_GITHUB_WEBHOOK_SECRET": "s3cret",
    "COMITY_DATABASE": "/tmp/review.db",
}


@pytest.fixture(scope="module")
def image():
    assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == ["lo"]
    return json.loads((FOLDER / "image.json").read_text())["OCIv1"]["config"]


@contextmanager
def container(image, command, variables, directory, user, scratch):
    """It must be ready within the block, and end with 0 on SIGTERM after it."""
    scratch.chmod(0o777)
    sandbox = [program("bwrap"), "--ro-bind", FOLDER / "root", "/", "--bind", scratch, "/tmp"]
    # Every container runtime provides this file, and BentoML's command looks `localhost` up.
    (scratch / "hosts").write_text("127.0.0.1 localhost\n")
    sandbox += ["--ro-bind", scratch / "hosts", "/etc/hosts"]
    sandbox += ["--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--as-pid-1"]
    sandbox += ["--chdir", directory, "setpriv", f"--reuid={user}", f"--regid={user}"]
    sandbox += ["--clear-groups", "--no-new-privs", "--inh-caps=-all", "--bounding-set=-all"]
    environment = dict(entry.split("=", 1) for entry in image["Env"]) | variables
    with (scratch / "log").open("wb") as log:
        process = subprocess.Popen([*sandbox, *command], env=environment, stdout=log, stderr=log)
    (main,) = wait_until(psutil.Process(process.pid).children)
    try:
        service = Service(process, scratch / "log").wait_until_ready()
        assert main.uids().real == user
        yield service
        main.terminate()
        assert process.wait(PATIENCE_S) == 0, service.log()
    finally:
        if process.poll() is None:
            main.kill()
            process.wait()


def test_it_scores_and_stores_a_webhook_as_the_manifests_run_it(image, tmp_path):
    manifests = render("overlays/one-pod")
    spec = manifests.container("gateway")
    variables = manifests.environment("gateway", {"comity-secrets": SECRETS})
    user = manifests.pod("gateway")["spec"]["securityContext"]["runAsUser"]
    body = json.dumps({**DELIVERY, "comment": {**DELIVERY["comment"], "body": RUDE}}).encode()
    signature = "sha256=" + hmac.new(b"s3cret", body, "sha256").hexdigest()
    signed = {"x-github-event": "issue_comment", "x-hub-signature-256": signature}
    with (
        container(image, spec["command"], variables, spec["workingDir"], user, tmp_path),
        httpx.Client(base_url=URL, timeout=PATIENCE_S, trust_env=False) as client,
        grpc.insecure_channel("127.0.0.1:50051") as channel,
    ):
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert client.get(spec[probe]["httpGet"]["path"]).status_code == 200
        answer = client.post("/v1/analyze", json={"texts": [RUDE, PLAIN]}, headers=KEYED)
        assert [result["flagged"] for result in answer.json()["results"]] == [True, False]
        answer = comity_pb2_grpc.ComityStub(channel).Analyze(
            comity_pb2.AnalyzeRequest(texts=[RUDE, PLAIN]), metadata=[*KEYED.items()]
        )
        assert [result.flagged for result in answer.results] == [True, False]
        assert client.post("/webhooks/github", content=body, headers=signed).status_code == 202
        moderator = {"authorization": "Bearer moderator-k3y"}
        wait_until(lambda: RUDE in client.get("/v1/flags", headers=moderator).text)
    with closing(sqlite3.connect(tmp_path / "review.db")) as database:
        assert database.execute("select count(*) from flags").fetchone() == (1,)


def test_its_own_command_is_ready_and_scores_for_no_stranger(image, tmp_path):
    variables = {"BENTOML_HOME": "/tmp/bentoml", "HOME": "/tmp"}
    with (
        container(image, image["Entrypoint"], variables, image["WorkingDir"], 1034, tmp_path),
        httpx.Client(base_url=URL, timeout=PATIENCE_S, trust_env=False) as client,
    ):
        assert client.get("/readyz").status_code == 200
        assert client.post("/v1/analyze", json={"texts": [PLAIN]}).status_code == 401


def test_it_holds_no_compiler_no_download_cache_and_nothing_for_training(image):
    unwanted = ["usr/bin/gcc", "root/.cache/uv/*", "app/.venv/lib/*/site-packages/torch"]
    assert [path for pattern in unwanted for path in (FOLDER / "root").glob(pattern)] == []
    assert image["User"] == "bentoml"
