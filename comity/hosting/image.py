"""The part of the container image that depends on `bentoml build --arg device=...`."""

from typing import Literal

import bentoml
from pydantic import BaseModel


class _Arguments(BaseModel):
    device: Literal["cpu", "cuda"] = "cpu"


def container_image() -> bentoml.images.Image:
    """What bentofile.yaml's packages are added to."""
    image = bentoml.images.Image().build_include("constraints.txt")
    if bentoml.use_arguments(_Arguments).device == "cuda":
        # CUDA and cuDNN come as wheels, so the image needs no CUDA base, only the host's driver.
        image.python_packages("onnxruntime-gpu[cuda,cudnn]")
    return image
