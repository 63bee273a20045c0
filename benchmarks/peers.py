"""Other people's tools, each in a virtual environment of its own: their pins conflict with ours."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from comity.errors import Unavailable

INFINITY = "infinity-emb[optimum,server,torch]==0.0.78"
# Left to itself, pip tries dozens of newer releases of these before it finds ones that fit.
_INFINITY_PINS = ("optimum==2.1.0", "optimum-onnx==0.1.0", "transformers<4.58", "huggingface-hub<1")
RABBIT = "rabbit-ng==3.0.0"


def install_infinity(folder: Path) -> Path:
    """On the same release of PyTorch as the BERT-base baseline."""
    torch = f"torch=={version('torch').partition('+')[0]}"
    return _install(folder / "infinity", torch, *_INFINITY_PINS, INFINITY)


def install_rabbit(folder: Path) -> Path:
    return _install(folder / "rabbit", RABBIT)


def _install(venv: Path, *requirements: str) -> Path:
    """The environment's folder of programs. It is built once for each list of requirements."""
    stamp, wanted = venv / "requirements.txt", "\n".join(requirements) + "\n"
    if not stamp.is_file() or stamp.read_text() != wanted:
        print(f"installing {' '.join(requirements)} in {venv}", file=sys.stderr)
        for command in (
            [sys.executable, "-m", "venv", str(venv)],
            [str(venv / "bin/python"), "-m", "pip", "install", "-q", "--no-compile", *requirements],
        ):
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                reason = " ".join(done.stderr.split())[-300:]
                raise Unavailable(f"{requirements[-1]} did not install: {reason}")
        stamp.write_text(wanted)
    return venv / "bin"
