"""The wheel, a git URL and the bento, each away from the checkout and without torch."""

import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from importlib.metadata import distributions

import httpx
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.servers import PATIENCE_S, free_port, running_service, started_service, wait_until
from tests.service.bento import CHECKOUT, bento, build_bento, workers_of  # noqa: F401
from tests.service.environments import environment_with
from tests.service.samples import assert_answers_on_both_protocols

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
DEPENDENCIES = PROJECT["dependencies"]
AWAY = {"PYTHONPATH": "", "COMITY_HOST": "127.0.0.1"}
PACKAGED = ("comity", "training", "runners", "models", "service.py", "pyproject.toml", "README.md")


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_installs_and_serves(source, folder, *build_tools):
    python = environment_with(folder / "venv", [*DEPENDENCIES, *build_tools])
    options = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
    run(sys.executable, "-m", "pip", "--python", python, "install", *options, source, cwd=folder)
    find = "from importlib.util import find_spec as f; print(f('torch'), f('comity').origin)"
    assert run(python, "-I", "-c", find).startswith(f"None {folder}")
    command = [python.with_name("comity"), "serve"]
    with running_service(AWAY, command=command, cwd=folder) as service:
        assert_answers_on_both_protocols(service.url, service.grpc_address)


def test_the_wheel_serves(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    assert_installs_and_serves(wheel, tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_an_install_from_a_git_url_serves(tmp_path):
    # A repository of the working tree as it is, committed or not.
    repository = tmp_path / "repository"
    run("git", "init", "--bare", repository)
    git = ("git", "--git-dir", repository, "--work-tree", CHECKOUT, "-c", "core.compression=0")
    run(*git, "add", ".gitignore", *PACKAGED, cwd=CHECKOUT)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, *identity, "commit", "--no-gpg-sign", "--no-verify", "-m", "Snapshot", cwd=CHECKOUT)
    assert_installs_and_serves(f"git+{repository.as_uri()}", tmp_path, "hatchling")


def requirements_of(built):
    return (built / "env" / "python" / "requirements.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def image_command(bento, tmp_path_factory):  # noqa: F811
    """The image's default command, with only the packages that the image installs."""
    python = environment_with(tmp_path_factory.mktemp("image"), requirements_of(bento))
    assert not list(python.parent.parent.glob("lib/*/site-packages/torch"))
    return [python, "-m", "bentoml", "serve", bento]


def test_the_image_serves_in_one_process(bento, image_command, tmp_path):  # noqa: F811
    dockerfile = (bento / "env" / "docker" / "Dockerfile").read_text()
    image = dict(re.findall(r"^ARG (COMITY_\w+)=(.*)$", dockerfile, re.MULTILINE))
    port, grpc_port = free_port(), free_port()
    env = {**image, **AWAY, "COMITY_PORT": port, "COMITY_GRPC_PORT": grpc_port}
    url = f"http://127.0.0.1:{port}"

    def ready():
        assert service.process.poll() is None, service.log()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/readyz?key=k3y").is_success

    with started_service(env, command=image_command, cwd=tmp_path) as service:
        wait_until(ready)
        assert_answers_on_both_protocols(url, f"127.0.0.1:{grpc_port}")
        assert "k3y" not in service.log()
        assert list(workers_of(service)) == ["comity"]


def test_the_bento_lists_five_services_with_their_resources(bento):  # noqa: F811
    services = {
        s["name"]: s for s in yaml.safe_load((bento / "bento.yaml").read_text())["services"]
    }
    runners = {f"comity-{name}" for name in ("tone", "civility", "toxicity", "bots")}
    assert set(services) == {"comity", *runners}
    assert {each["service"] for each in services["comity"]["dependencies"]} == runners
    assert all(set(s["config"]["resources"]) == {"cpu", "memory"} for s in services.values())


def test_the_bento_stops_on_a_damaged_model(image_command, tmp_path):
    (tmp_path / "tone").mkdir()
    env = {**AWAY, "COMITY_MODELS": tmp_path, "COMITY_PORT": free_port()}
    with started_service(env, command=image_command, cwd=tmp_path) as service:
        assert service.process.wait(PATIENCE_S) != 0
        assert "model 'tone'" in service.log()


def test_the_constraints_can_be_installed_on_the_oldest_python():
    oldest = {"python_full_version": PROJECT["requires-python"].removeprefix(">=") + ".0"}
    pins = map(Requirement, (CHECKOUT / "constraints.txt").read_text().splitlines()[1:])
    pinned = {
        (canonicalize_name(pin.name), str(pin.specifier))
        for pin in pins
        if not pin.marker or pin.marker.evaluate(oldest)
    }
    needs = {
        one.name: SpecifierSet(one.metadata.get("Requires-Python", ""))
        for one in distributions()
        if (canonicalize_name(one.name), f"=={one.version}") in pinned
    }
    assert len(needs) > 100
    assert [name for name in needs if oldest["python_full_version"] not in needs[name]] == []


def test_the_bentofile_has_the_projects_dependencies():
    packages = yaml.safe_load((CHECKOUT / "bentofile.yaml").read_text())["python"]["packages"]
    assert sorted(packages) == sorted(DEPENDENCIES)


def test_the_cuda_image_adds_only_the_cuda_libraries_and_gpus(bento, tmp_path):  # noqa: F811
    cuda = build_bento(tmp_path, "--arg", "device=cuda")
    added = set(requirements_of(cuda)) ^ set(requirements_of(bento))
    extra = PROJECT["optional-dependencies"]["cuda"]
    assert set(map(Requirement, added)) == set(map(Requirement, extra))
    assert (cuda / "src" / "constraints.txt").is_file()
    services = yaml.safe_load((cuda / "bento.yaml").read_text())["services"]
    assert sum(each["config"]["resources"].get("gpu", 0) for each in services) == 3
