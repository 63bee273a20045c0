"""Downloading the pinned public data, and checking a folder against its checksums."""

import hashlib
import os
import time
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import httpx
from tqdm import tqdm

from comity.errors import BadInput, Unavailable

GITHUB = "https://raw.githubusercontent.com"
_PAUSES_S = (0, 1, 4)
_MOST_BYTES = 32 << 20
"""Every pinned file is smaller, so a server that sends more is not listened to."""


@dataclass(frozen=True)
class PinnedFile:
    """A published file, as sources.toml describes it."""

    source: str
    repository: str
    commit: str
    licence: str
    path: str
    sha256: str

    def place(self, data_dir: Path) -> Path:
        """Where it is kept."""
        return data_dir / self.source / self.path

    def matches(self, path: Path) -> bool:
        """Whether `path` holds exactly this file."""
        return path.is_file() and _sha256(path) == self.sha256


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def pinned_files(names: Sequence[str] = ()) -> list[PinnedFile]:
    """The files of the named sources, or of all."""
    listing = resources.files("comity_training") / "sources.toml"
    sources = tomllib.loads(listing.read_text("utf-8"))
    if unknown := set(names) - set(sources):
        raise BadInput(f"unknown data set {min(unknown)!r}; choose from {', '.join(sources)}")
    return [
        PinnedFile(name, source["repository"], source["commit"], source["licence"], **file)
        for name, source in sources.items()
        if name in names or not names
        for file in source["files"]
    ]


def check(files: Sequence[PinnedFile], data_dir: Path) -> None:
    """Name every file that is missing or changed. Contacts nothing."""
    faults = [
        f"{place} {'does not match its checksum' if place.exists() else 'is missing'}"
        for file in files
        if not file.matches(place := file.place(data_dir))
    ]
    if faults:
        raise BadInput("\n  ".join([f"{len(faults)} of {len(files)} files are wrong:", *faults]))


def fetch(files: Sequence[PinnedFile], data_dir: Path, base_url: str = GITHUB) -> int:
    """Download what is missing or changed, and return how many files that was.

    A file gets its name only once it is whole and right. One that it replaces is kept beside it.
    """
    if not base_url.startswith(("http://", "https://")):
        raise BadInput(f"the mirror {base_url!r} must begin with http:// or https://")
    try:
        wanted = [file for file in files if not file.matches(file.place(data_dir))]
        with (
            httpx.Client(base_url=base_url, follow_redirects=True, timeout=60) as client,
            tqdm(total=len(wanted), unit="file", leave=False, disable=None) as progress,
        ):
            for file in wanted:
                progress.set_description(file.source)
                _replace(file, file.place(data_dir), client)
                progress.update()
    except httpx.InvalidURL as error:
        raise BadInput(f"the mirror is not a valid URL: {error}") from error
    except OSError as error:
        raise BadInput(f"cannot use {error.filename or data_dir}: {error.strerror}") from error
    return len(wanted)


def _replace(file: PinnedFile, place: Path, client: httpx.Client) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    partial = place.with_name(f"{place.name}.partial")
    try:
        _download(file, partial, client)
        if not file.matches(partial):
            raise Unavailable(f"the server's {file.source}/{file.path} does not match its checksum")
        if place.exists():
            os.replace(place, place.with_name(f"{place.name}.changed-{_sha256(place)[:8]}"))
        os.replace(partial, place)
    finally:
        partial.unlink(missing_ok=True)


def _download(file: PinnedFile, target: Path, client: httpx.Client) -> None:
    for pause in _PAUSES_S:
        time.sleep(pause)
        try:
            with client.stream("GET", f"{file.repository}/{file.commit}/{file.path}") as response:
                if response.is_success:
                    _save(response, target)
                    return
                reason = f"the server answered {response.status_code}"
                if response.status_code < 500 and response.status_code != 429:
                    break
        except httpx.HTTPError as error:
            reason = str(error) or type(error).__name__
    raise Unavailable(
        f"cannot download {file.source}/{file.path} from {client.base_url.host}: {reason}. "
        "The files already fetched are kept"
    )


def _save(response: httpx.Response, target: Path) -> None:
    with target.open("wb") as output:
        for chunk in response.iter_bytes():
            output.write(chunk)
            if output.tell() > _MOST_BYTES:
                break
