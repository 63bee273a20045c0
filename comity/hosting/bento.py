"""The arguments of `bentoml.service` that follow Comity's settings and the build's arguments."""

import os
from typing import Any, Literal

import bentoml
from pydantic import BaseModel

from comity.configuration import export_saved_settings
from comity.hosting.bentoml_internals import FastPathService
from comity.serving.settings import load_settings

# The `cuda` extra of pyproject.toml. A test fails when the two differ.
_CUDA_WHEELS = (
    "nvidia-cublas==13.1.1.3",
    "nvidia-cuda-nvrtc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cudnn-cu13==9.20.0.48",
    "nvidia-cufft==12.0.0.61",
    "nvidia-curand==10.4.0.35",
    "nvidia-nvjitlink==13.0.88",
)
_WHERE_CUDA_RUNS = "platform_machine == 'x86_64' or platform_machine == 'AMD64'"


class _BuildArguments(BaseModel):
    """As in `bentoml build --arg device=cuda`."""

    device: Literal["cpu", "cuda"] = "cpu"


def container_image() -> bentoml.images.Image:
    """What bentofile.yaml's packages are added to."""
    # With a `distro`, BentoML would install a compiler and git, and every package has a wheel.
    image = bentoml.images.Image("python:3.11-slim", distro="", python_version="3.11")
    image.build_include("constraints.txt")
    if bentoml.use_arguments(_BuildArguments).device == "cuda":
        # CUDA and cuDNN come as wheels, so the image needs no CUDA base, only the host's driver.
        image.python_packages(*(f"{wheel}; {_WHERE_CUDA_RUNS}" for wheel in _CUDA_WHEELS))
    return image


def gpu_if_built_for_cuda() -> dict[str, Any]:
    """What a text runner adds to its `resources`."""
    if bentoml.use_arguments(_BuildArguments).device != "cuda":
        return {}
    # Otherwise the three runners get devices 0, 1 and 2, even on a host with one GPU.
    os.environ.setdefault("BENTOML_DISABLE_GPU_ALLOCATION", "1")
    return {"gpu": 1}


def service_options() -> dict[str, Any]:
    """What all five services have in common."""
    export_saved_settings()
    settings = load_settings()
    options: dict[str, Any] = {
        "service_class": FastPathService,
        # One process uses every core, and a second could not have the gRPC port.
        "workers": 1,
        "metrics": {"enabled": False},
        "logging": {"access": {"enabled": False}},
        "http": {"host": settings.host},
    }
    if settings.port:  # BentoML cannot pick a free one.
        options["http"]["port"] = settings.port
    if settings.tls_cert:
        files = {"certfile": str(settings.tls_cert), "keyfile": str(settings.tls_key)}
        options["ssl"] = {"enabled": True, **files}
    return options
