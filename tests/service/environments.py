"""Virtual environments with only what a list of requirements needs, made without a download."""

import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def environment_with(folder, requirements):
    """Link the installed copies of `requirements` and theirs into `folder`; give its Python."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    for found in _closure(requirements):
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(Path(found.locate_file(top)))
    return folder / "bin" / "python"


def _closure(requirements):
    waiting, seen = [(text, "") for text in requirements], {}
    while waiting:
        text, asked_extra = waiting.pop()
        requirement = Requirement(text)
        if requirement.marker and not requirement.marker.evaluate({"extra": asked_extra}):
            continue
        for extra in ("", *requirement.extras):
            if (key := (canonicalize_name(requirement.name), extra)) not in seen:
                seen[key] = distribution(requirement.name)
                waiting += [(inner, extra) for inner in seen[key].requires or ()]
    return seen.values()
