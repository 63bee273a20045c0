"""Loading a text model of whatever kind its manifest names."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from comity.artifacts import Manifest, damaged, find_model, verified_copy
from comity.heads import MAIN_HEAD, MULTILINGUAL
from comity.inference.blended import BlendedModel
from comity.inference.classical import ClassicalModel
from comity.inference.cuda import CudaUnusable, trying_cuda
from comity.inference.encoder import EncoderModel
from comity.inference.gpu_health import PROBE, WatchedModel
from comity.inference.imported import ImportedModel
from comity.inference.model import EngineOptions, ProseModel
from comity.inference.packed import PackedModel
from comity.text import PREPARATION_VERSION

TEXT_MODELS = tuple(MAIN_HEAD)
_ENCODERS: dict[str, Callable[[Path, Manifest, EngineOptions], EncoderModel]] = {
    "blended": BlendedModel,
    "encoder": PackedModel,
}
_KINDS: dict[str, Callable[[Path, Manifest, EngineOptions], ProseModel]] = {
    **_ENCODERS,
    "classical": ClassicalModel,
    "imported": ImportedModel,
}
_WARM_UP = (PROBE, "The retry loop waits for the socket to close. " * 20)
_log = logging.getLogger(__name__)


def load_text_model(
    name: str, models: Path | None = None, options: EngineOptions | None = None
) -> ProseModel:
    """Verify, load and warm up one of `TEXT_MODELS`, from `models` or else the bundled one.

    Nothing that happens to the folder afterwards affects the model.
    """
    return _load_folder(name, find_model(name, models), options or EngineOptions())[name]


def load_multilingual(
    models: Path | None = None, options: EngineOptions | None = None
) -> dict[str, ProseModel]:
    """The same for the multilingual model: one set of weights, in the place of each of the others.

    It is optional, so there is nothing if its folder has been removed.
    """
    folder = find_model(MULTILINGUAL, models)
    return _load_folder(MULTILINGUAL, folder, options or EngineOptions()) if folder.exists() else {}


def _load_folder(name: str, source: Path, options: EngineOptions) -> dict[str, ProseModel]:
    with verified_copy(source) as (folder, manifest):
        heads = MAIN_HEAD.values() if name == MULTILINGUAL else [MAIN_HEAD[name]]
        if manifest.name != name or not manifest.thresholds.keys() >= set(heads):
            raise damaged(folder, f"it holds a {manifest.name} model without a {name} threshold")
        try:
            return _load(folder, manifest, options)
        except CudaUnusable as error:
            if options.device != "auto":
                raise
            _log.info("using the CPU for %s: %s", name, error.reason)
            return _load(folder, manifest, replace(options, device="cpu"))


def _load(folder: Path, manifest: Manifest, options: EngineOptions) -> dict[str, ProseModel]:
    is_multilingual = manifest.name == MULTILINGUAL
    try:
        if manifest.config["preparation_version"] > PREPARATION_VERSION:
            raise damaged(folder, "its text preparation needs a newer release of Comity")
        if manifest.kind not in (_ENCODERS if is_multilingual else _KINDS):
            raise damaged(folder, f"this release cannot run a model of kind {manifest.kind!r}")
        if is_multilingual:
            shared = _ENCODERS[manifest.kind](folder, manifest, options)
            return {name: _warmed_up(shared.serving(name)) for name in TEXT_MODELS}
        return {manifest.name: _warmed_up(_KINDS[manifest.kind](folder, manifest, options))}
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(folder, f"its manifest does not fit its files: {error!r}") from error


def _warmed_up(model: ProseModel) -> ProseModel:
    if model.info["device"] == "cuda":
        with trying_cuda():
            model.read(_WARM_UP)
        return WatchedModel(model)
    model.read(_WARM_UP)
    return model
