"""No way into Comity leaves a dependency's usage reports on."""

import os
import subprocess
import sys

import httpx
import pytest

from tests.servers import PATIENCE_S, running_service, service_environment
from tests.service.bento import CHECKOUT

# It ends the process before a report could be sent, so that even a failing run reaches nobody.
GUARD = """
import os, sys

for name in ("CI", "ORT_DISABLE_TELEMETRY", "BENTOML_DO_NOT_TRACK", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ.pop(name, None)
SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}

def guard(event, args):
    if event == "import" and (switch := SWITCHES.get(args[0].partition(".")[0])):
        fault = os.environ.get(switch) != "1"
    else:
        fault = event == "socket.getaddrinfo" and args[0] != "127.0.0.1"
    if fault:
        print("telemetry:", event, args[0], file=sys.stderr, flush=True)
        os._exit(1)

sys.addaudithook(guard)
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def guarded(tmp_path, home):
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    path = os.pathsep.join(map(str, (tmp_path, CHECKOUT, CHECKOUT / "training")))
    return {"PYTHONPATH": path, "HOME": home, "XDG_CACHE_HOME": home}


def python(env, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        env=service_environment(env),
        input="text\nThanks.\n",
        capture_output=True,
        text=True,
    )


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_guard_notices_a_library_that_would_report(guarded):
    assert "telemetry: import onnxruntime" in python(guarded, "-c", "import onnxruntime").stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("-m", "comity", "analyze", "-"),
        ("-c", "from comity import Analyzer; Analyzer().analyze(['Thanks.'], ['tone'])"),
        ("-c", "import comity_training, huggingface_hub, onnxruntime"),
    ],
    ids=["command", "library", "training"],
)
def test_no_device_id_is_stored(guarded, home, arguments):
    done = python(guarded, *arguments)
    assert done.returncode == 0, done.stderr
    assert files_in(home) == []


def test_a_service_stores_no_device_id_and_looks_up_no_host(guarded, home):
    with running_service(guarded) as service:
        url = f"{service.url}/v1/tone"
        assert httpx.post(url, json={"texts": ["Thanks."]}, timeout=PATIENCE_S).is_success
    assert service.process.returncode == 0
    assert files_in(home) == []


def test_loading_the_service_switches_off_bentomls_usage_reports(guarded):
    code = (
        "from bentoml._internal.utils.analytics.usage_stats import do_not_track\n"
        "print(do_not_track()); import service; print(do_not_track())"
    )
    assert python(guarded, "-c", code).stdout.split() == ["False", "True"]
