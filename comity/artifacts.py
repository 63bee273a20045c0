"""Model folders: writing a manifest, and verifying a folder against it."""

import hashlib
import json
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from comity.errors import BadArtifact

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CARD = "README.md"

Threshold = Annotated[float, Field(ge=0, le=1)]


class Manifest(BaseModel):
    """What a model folder holds. The format is described in docs/models.md."""

    model_config = ConfigDict(frozen=True)

    format_version: int
    name: str
    kind: str
    version: str
    files: dict[str, str]
    thresholds: dict[str, Threshold] = {}
    config: dict[str, Any] = {}
    provenance: dict[str, Any] = {}


def bundled_models() -> Path:
    """The models that ship with Comity: inside the installed package, or in the checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_app" / "models"
    return installed if installed.is_dir() else package.parent / "models"


def find_model(name: str, models: Path | None = None) -> Path:
    """The folder of model `name`: the one under `models` if it is there, else the bundled one.

    So a team can replace one model and keep the rest. A `models` folder without any model is
    an error, since serving only bundled models is then surely not what was meant.
    """
    if models is not None:
        if not models.is_dir():
            raise BadArtifact(f"the models folder {models} does not exist")
        if (models / name).exists():
            return models / name
        if (models / MANIFEST).exists():
            raise BadArtifact(f"{models} is a single model; give the folder above it")
        if not any(models.glob(f"*/{MANIFEST}")):
            raise BadArtifact(f"{models} holds no model: no folder in it has a {MANIFEST}")
    return bundled_models() / name


def write_manifest(
    folder: Path,
    *,
    name: str,
    kind: str,
    files: Iterable[str],
    thresholds: Mapping[str, float] | None = None,
    config: Mapping[str, Any] | None = None,
    provenance: Mapping[str, Any] | None = None,
) -> Manifest:
    """Describe the named files in `folder`. The version is a digest of all that affects answers."""
    behaviour: dict[str, Any] = {
        "files": {file: _sha256(folder, file) for file in sorted(files)},
        "thresholds": dict(thresholds or {}),
        "config": dict(config or {}),
    }
    digest = hashlib.sha256(json.dumps(behaviour, sort_keys=True).encode()).hexdigest()
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        name=name,
        kind=kind,
        version=f"{name}-{digest[:10]}",
        provenance=dict(provenance or {}),
        **behaviour,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return manifest


def verify_model(folder: Path) -> Manifest:
    """Read a folder's manifest and check every file. `BadArtifact` names what is wrong."""
    manifest = _read_manifest(folder)
    for file, checksum in manifest.files.items():
        if _sha256(folder, file) != checksum:
            raise damaged(folder, f"{file} does not match its checksum; copy or export it again")
    return manifest


@contextmanager
def verified_copy(folder: Path) -> Iterator[tuple[Path, Manifest]]:
    """A private, verified copy of a model folder and its manifest, to load the model from.

    ONNX Runtime maps weights into memory, so writing to the files that it loaded would change its
    answers or end the process. The copy is deleted on leaving: what is mapped stays readable, and
    no path leads to it any more. A `BadArtifact` about the copy is made to name `folder`.
    """
    if sys.platform == "win32":
        # Windows lets nobody overwrite or delete a mapped file, so a copy would only be left over.
        yield folder, verify_model(folder)
        return
    with ExitStack() as stack:
        try:
            copy = Path(stack.enter_context(TemporaryDirectory(prefix="comity-")), "model")
            _copy_model(folder, copy)
        except OSError as error:
            reason = f"cannot copy it to a temporary folder (TMPDIR): {error.strerror}"
            raise damaged(folder, reason) from error
        try:
            yield copy, verify_model(copy)
        except BadArtifact as error:
            reason = error.message.removeprefix(damaged(copy, "").message)
            if reason == error.message:
                raise
            raise damaged(folder, reason.replace(str(copy), str(folder))) from error


def damaged(folder: Path, reason: str) -> BadArtifact:
    """The error for a model that cannot be used."""
    return BadArtifact(f"model {folder.name!r} in {folder.parent}: {reason}")


def _read_manifest(folder: Path) -> Manifest:
    try:
        with _open(folder, MANIFEST) as file:
            content = json.load(file)
    except ValueError as error:
        raise damaged(folder, f"{MANIFEST} is not JSON: {error}") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise damaged(folder, f"format version {version} needs a newer release of Comity")
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise damaged(folder, f"{MANIFEST}: {field}: {first['msg']}") from error


def _open(folder: Path, file: str) -> BufferedReader:
    if Path(file).name != file:
        raise damaged(folder, f"{MANIFEST} lists {file!r}, which is outside the folder")
    try:
        return (folder / file).open("rb")
    except OSError as error:
        raise damaged(folder, f"cannot read {file}: {error.strerror}") from error


def _copy_model(folder: Path, copy: Path) -> None:
    copy.mkdir()
    for file in (MANIFEST, *_read_manifest(folder).files):
        with _open(folder, file) as source, (copy / file).open("wb") as target:
            shutil.copyfileobj(source, target)


def _sha256(folder: Path, file: str) -> str:
    with _open(folder, file) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
