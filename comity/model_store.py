"""BentoML's model store, where a folder of models can be kept under a tag."""

import re
import shutil
from pathlib import Path

from comity.artifacts import MANIFEST, verify_model
from comity.errors import BadArtifact, BadInput

_TAG = re.compile(r"[\w.-]+:[\w.+-]+")


def models_folder(models: str | Path | None) -> Path | None:
    """The absolute folder that `--models` names: a path, or else a tag such as `ours:latest`."""
    if models is None:
        return None
    folder = Path(models).expanduser()
    if not _TAG.fullmatch(str(models)) or folder.exists():
        return folder.resolve()
    import bentoml  # Only now, because it takes a second to load.

    try:
        return Path(bentoml.models.get(str(models)).path)
    except (bentoml.exceptions.BentoMLException, ValueError):
        message = f"{models} is neither a folder nor a tag that `bentoml models list` shows"
        raise BadArtifact(message) from None


def save_models(folder: Path, name: str) -> str:
    """Verify the models in a folder, copy them into the store, and give the new tag."""
    import bentoml

    single = (folder / MANIFEST).exists()
    models = [folder] if single else sorted(path.parent for path in folder.glob(f"*/{MANIFEST}"))
    if not models:
        raise BadInput(f"{folder} holds no model: no folder in it has a {MANIFEST}")
    manifests = {model: verify_model(model) for model in models}
    # A service finds a model by its folder's name, which a model given alone may have lost.
    names = {model: manifests[model].name if single else model.name for model in models}
    versions = {names[model]: manifests[model].version for model in models}
    try:
        with bentoml.models.create(name, metadata=versions) as stored:
            for model in models:
                shutil.copytree(model, Path(stored.path, Path(names[model]).name))
    except (bentoml.exceptions.BentoMLException, ValueError, OSError) as error:
        raise BadInput(f"cannot save the models as {name!r}: {error}") from None
    return str(stored.tag)
