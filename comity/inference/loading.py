"""Loading a text model of whatever kind its manifest names."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from comity.artifacts import Manifest, damaged, find_model, verified_copy
from comity.heads import MAIN_HEAD
from comity.inference.classical import ClassicalModel
from comity.inference.cuda import CudaUnusable, trying_cuda
from comity.inference.encoder import EncoderModel
from comity.inference.gpu_health import WatchedModel
from comity.inference.imported import ImportedModel
from comity.inference.model import EngineOptions, TextModel
from comity.text import PREPARATION_VERSION

TEXT_MODELS = tuple(MAIN_HEAD)
_KINDS: dict[str, Callable[[Path, Manifest, EngineOptions], TextModel]] = {
    "encoder": EncoderModel,
    "classical": ClassicalModel,
    "imported": ImportedModel,
}
_WARM_UP = ("Looks good.", "Ceci n'est pas de l'anglais, merci beaucoup. " * 20)
_log = logging.getLogger(__name__)


def load_text_model(
    name: str, models: Path | None = None, options: EngineOptions | None = None
) -> TextModel:
    """Verify, load and warm up one of `TEXT_MODELS`, from `models` or else the bundled one.

    Nothing that happens to the folder afterwards affects the model.
    """
    options = options or EngineOptions()
    with verified_copy(find_model(name, models)) as (folder, manifest):
        if manifest.name != name or MAIN_HEAD[name] not in manifest.thresholds:
            raise damaged(folder, f"it holds a {manifest.name} model without a {name} threshold")
        try:
            return _load(folder, manifest, options)
        except CudaUnusable as error:
            if options.device != "auto":
                raise
            _log.info("using the CPU for %s: %s", name, error.reason)
            return _load(folder, manifest, replace(options, device="cpu"))


def _load(folder: Path, manifest: Manifest, options: EngineOptions) -> TextModel:
    try:
        if manifest.config["preparation_version"] > PREPARATION_VERSION:
            raise damaged(folder, "its text preparation needs a newer release of Comity")
        if manifest.kind not in _KINDS:
            raise damaged(folder, f"this release cannot run a model of kind {manifest.kind!r}")
        model = _KINDS[manifest.kind](folder, manifest, options)
        if model.info["device"] == "cuda":
            with trying_cuda():
                model.read(_WARM_UP)
            return WatchedModel(model)
        model.read(_WARM_UP)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(folder, f"its manifest does not fit its files: {error!r}") from error
    return model
