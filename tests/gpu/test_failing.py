"""A GPU that fails while it is in use."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from comity.errors import Unavailable
from comity.inference import gpu_health
from comity.inference.gpu_health import gpu_has_failed
from tests.gpu.conftest import TINY
from tests.gpu.stand_in import ILLEGAL_ADDRESS
from tests.servers import PATIENCE_S, running_service, wait_until

CHECKOUT = Path(__file__).resolve().parents[2]


def test_an_error_that_passes_fails_its_batch_alone(gpu, load):
    def no_room_for_large_batches(shape):
        if shape[0] > 8:
            raise RuntimeError("Failed to allocate memory for requested buffer")

    model = load("cuda")
    gpu.before_run = no_room_for_large_batches
    with pytest.raises(RuntimeError, match="allocate"):
        model.read(["Fine."] * 9)
    assert model.read(["Fine."]) and not gpu_has_failed()


def test_an_error_that_stays_is_logged_once_and_ends_all_use_of_the_gpu(gpu, load, caplog):
    def illegal_address(_):
        raise RuntimeError(ILLEGAL_ADDRESS)

    model = load("cuda")
    gpu.before_run = illegal_address
    for _ in range(3):
        with pytest.raises(Unavailable, match="the GPU has failed"):
            model.read(["Fine."])
    assert gpu_has_failed() and caplog.text.count(ILLEGAL_ADDRESS) == 1


def test_a_gpu_counts_as_failed_while_it_does_not_answer(gpu, load, monkeypatch):
    model, answer = load("cuda"), threading.Event()
    gpu.before_run = lambda _: answer.wait(PATIENCE_S)
    monkeypatch.setattr(gpu_health, "_STUCK_AFTER_S", 0)
    with ThreadPoolExecutor() as pool:
        pool.submit(model.read, ["Fine."])
        wait_until(gpu_has_failed)
        answer.set()
    assert not gpu_has_failed()


@contextmanager
def service_with_gpu(folder, *args):
    """Every process of it has the stand-in, which fails when the file that is given appears."""
    trigger = folder / "fail"
    (folder / "sitecustomize.py").write_text(
        f"from tests.gpu import stand_in\nstand_in.install_failing_on({str(trigger)!r})\n"
    )
    env = {
        "PYTHONPATH": os.pathsep.join([str(folder), str(CHECKOUT)]),
        "COMITY_MAX_BATCH_TOKENS": 64,
    }
    with (
        running_service(env, ["--device", "cuda", "--models", TINY, *args]) as service,
        httpx.Client(base_url=service.url, timeout=PATIENCE_S) as client,
    ):
        yield service, client, trigger


@pytest.mark.parametrize(
    ("args", "path", "field"),
    [((), "/v1/toxicity", "texts"), (("--runner", "toxicity"), "/v1/score", "items")],
    ids=["one process", "a runner"],
)
def test_a_failed_gpu_fails_the_probes(tmp_path, args, path, field):
    def statuses():
        scored = client.post(path, json={field: ["Fine."]})
        return [answer.status_code for answer in (scored, *map(client.get, ("/livez", "/readyz")))]

    with service_with_gpu(tmp_path, *args) as (_, client, trigger):
        assert statuses() == [200, 200, 200]
        trigger.touch()
        assert statuses() == [503, 503, 503]


def test_a_supervised_runner_whose_gpu_failed_is_replaced(tmp_path):
    def score():
        return client.post("/v1/toxicity", json={"texts": ["Fine."]})

    with service_with_gpu(tmp_path, "--processes") as (service, client, trigger):
        trigger.touch()
        score()
        service.wait_for_log("toxicity runner ended")
        wait_until(lambda: score().is_success)
        assert "the GPU has failed" in service.log()
