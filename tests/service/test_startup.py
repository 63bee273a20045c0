import ctypes.util
import os
import shutil
import socket
import sys

import pytest

from comity.artifacts import bundled_models
from tests.servers import PATIENCE_S, SERVE, started_service
from tests.service.bento import BENTOML, CHECKOUT
from tests.service.samples import only

# To the program it is PID 1, where SIGTERM without a handler does nothing. It stops at an import.
AS_PID_1 = """
import os, signal, sys, time

class Stall:
    def find_spec(self, name, *_):
        if name == "comity":
            os.getpid = lambda: 1
        if name == os.environ["STALL_AT"]:
            print("stalled", flush=True)
            time.sleep(1000)

signal.signal(signal.SIGTERM, signal.SIG_IGN)
sys.meta_path.insert(0, Stall())
"""


def failure(args=(), env=None, **options):
    """The one line that a service which cannot start leaves behind."""
    with started_service(env, args, **options) as service:
        assert service.process.wait(PATIENCE_S) != 0
        (line,) = service.log().splitlines()
    return line


@pytest.mark.parametrize("args", [[], ["--processes"]], ids=["inside", "child"])
def test_a_damaged_model_is_named(tmp_path, args):
    folder = shutil.copytree(bundled_models() / "tone", tmp_path / "own" / "tone")
    (folder / "tokenizer.json").write_text("{}")
    line = failure(["--models", "own", *args], only("tone"), cwd=tmp_path)
    assert line.startswith("error: model 'tone' in")
    assert "tokenizer.json does not match its checksum" in line


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has CUDA")
def test_cuda_never_falls_back_to_the_cpu():
    assert "device 'cuda' cannot be used" in failure(["--runner", "tone", "--device", "cuda"])


@pytest.mark.parametrize("flag", ["--port", "--grpc-port"])
def test_a_port_in_use_is_named(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = failure([flag, port])
    assert f":{port}: " in line
    assert f"another {flag}" in line


@pytest.mark.parametrize(
    ("command", "module"),
    [
        (SERVE, "typer"),
        ((sys.executable, "-c", "from comity.cli import main; main()", "serve"), "uvicorn"),
        ((*BENTOML, "serve"), "comity.hosting.services"),
    ],
    ids=["module", "script", "bentoml"],
)
def test_sigterm_ends_a_start_up_as_pid_1(tmp_path, command, module):
    (tmp_path / "sitecustomize.py").write_text(AS_PID_1)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(CHECKOUT)]), "STALL_AT": module}
    with started_service(env, command=command, cwd=CHECKOUT) as service:
        service.wait_for_log("stalled")
        service.process.terminate()
        assert service.process.wait(PATIENCE_S) == 143


def test_a_bad_setting_is_named():
    assert "COMITY_THREADS" in failure(env={"COMITY_THREADS": "many"})


@pytest.mark.parametrize("command", [SERVE, (*BENTOML, "serve")], ids=["comity", "bentoml"])
def test_a_misnamed_variable_is_named_with_the_one_that_was_meant(command):
    line = failure(env={"COMITY_API_KEY": "k3y"}, command=command, cwd=CHECKOUT)
    assert line == "error: COMITY_API_KEY is not a setting; unset it, or set COMITY_API_KEYS"


def test_a_file_that_is_no_certificate_is_refused():
    env = {"COMITY_TLS_CERT": __file__, "COMITY_TLS_KEY": __file__}
    assert "must be a PEM certificate" in failure(env=env)
