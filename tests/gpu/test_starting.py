"""Choosing the device, and warming it up."""

import os
import random
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

from comity.errors import InferenceFailed
from comity.inference import cuda, engine
from comity.loadtest.samples import comments
from tests.gpu.stand_in import CUDA

NO_KERNEL = "CUDA error cudaErrorNoKernelImageForDevice:no kernel image is available"
DRIVER = """
#include <string.h>
int cuInit(int flags) { return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "NVIDIA L4"); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) {
    *value = which == 75 ? 8 : 9;
    return 0;
}
int cuDriverGetVersion(int *version) { *version = 13020; return 0; }
"""


def fail_with(message):
    def before_run(_):
        raise RuntimeError(message)

    return before_run


def test_every_batch_has_one_of_a_few_shapes_that_were_warmed(gpu, load, monkeypatch):
    # The default sizes, scaled to the tiny model's windows of 32 tokens.
    monkeypatch.setattr(engine, "_NARROWEST_ON_CUDA", 8)
    model = load("auto", 4096)
    warmed, rng, texts = set(gpu.shapes), random.Random(0), comments(300)
    assert model.info["device"] == "cuda" and len(warmed) == 18

    for count in (1, 2, 3, 9, 17, 40, 300):
        model.read(rng.sample(texts, count))
    model.read(["Fine."] * 700)

    assert set(gpu.shapes) == warmed
    assert max(rows * width for rows, width in warmed) <= model.max_batch_tokens


@pytest.mark.parametrize("max_batch_tokens", [1, 100, 1000])
def test_padding_changes_no_score(gpu, load, max_batch_tokens):
    model, texts = load("cuda", max_batch_tokens), comments(20)
    warmed = set(gpu.shapes)
    for found, expected in zip(model.read(texts), load("cpu").read(texts), strict=True):
        assert found["scores"] == pytest.approx(expected["scores"], abs=0.05)
    assert set(gpu.shapes) == warmed


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (cuda.Card("Tesla V100", "7.0", (13, 0)), "Tesla V100 has compute capability 7.0"),
        (cuda.Card("Tesla T4", "7.5", (12, 4)), "driver supports CUDA 12.4"),
    ],
)
def test_an_unsuitable_card_is_left_alone_or_named(gpu, load, card, cause):
    gpu.card, gpu.before_run = card, fail_with(NO_KERNEL)
    assert (load("auto").info["device"], gpu.shapes) == ("cpu", [])
    with pytest.raises(InferenceFailed, match=f"{cause}.*no kernel image"):
        load("cuda")


@pytest.mark.parametrize(
    ("fault", "behaviour", "cause"),
    [
        ("before_run", fail_with(NO_KERNEL), "no kernel image"),
        ("before_run", fail_with("Status:\n" + "x" * 999 + " out of memory"), "out of memory"),
        ("alter", lambda logits: logits * np.nan, "not numbers"),
    ],
)
def test_a_failed_warm_up_means_the_cpu_or_one_line(gpu, load, capfd, fault, behaviour, cause):
    setattr(gpu, fault, behaviour)
    assert load("auto").info["device"] == "cpu"
    assert capfd.readouterr() == ("", "")
    with pytest.raises(InferenceFailed, match=f"^device 'cuda' cannot be used: .*{cause}"):
        load("cuda")


def test_attention_is_kept_from_cudnn(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    cuda.load_libraries.__wrapped__()
    assert os.environ == {"ORT_ENABLE_CUDNN_FLASH_ATTENTION": "0"}


@pytest.mark.skipif(
    not shutil.which("cc") or CUDA not in onnxruntime.get_available_providers(),
    reason="it needs a C compiler and onnxruntime-gpu",
)
def test_a_driver_without_cuda_spoils_no_output(tmp_path):
    """The real ONNX Runtime, with a driver that only describes a card."""
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(build, input=DRIVER, text=True, check=True)
    # An unloadable file hides any cuBLAS that the system has.
    (tmp_path / "libcublasLt.so.13").touch()

    def comity(*arguments):
        env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
        command = [sys.executable, "-m", "comity", *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    scored = comity("analyze", "Thanks!", "--detectors", "tone", "--format", "csv")
    assert (scored.returncode, len(scored.stdout.splitlines())) == (0, 2)
    assert "cuda" not in scored.stderr.lower()

    checked = comity("gpu-check")
    assert checked.stdout.startswith("NVIDIA L4, compute capability 8.9, driver for CUDA 13.2")
    (line,) = checked.stderr.splitlines()
    assert checked.returncode == 3 and line.startswith("error: device 'cuda' cannot be used")
    assert "`cuda` extra" in line
