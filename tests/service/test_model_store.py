"""`comity-train save`, and its tags in every kind of command."""

import json
import shutil
import subprocess
import sys

import pytest

from comity.artifacts import bundled_models, verify_model, write_manifest
from tests.servers import running_service, service_environment
from tests.service.bento import CHECKOUT
from tests.service.samples import PLAIN, THREAD, client_of


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


def run(home, *arguments, stdin=""):
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        env=service_environment({"BENTOML_HOME": home}),
        cwd=CHECKOUT,
        input=stdin,
        capture_output=True,
        text=True,
    )


def variant_of(name, parent):
    """A copy of a bundled model with a version of its own."""
    folder = shutil.copytree(bundled_models() / name, parent / name)
    old = verify_model(folder)
    fields = old.model_dump(include={"name", "kind", "files", "thresholds"})
    return write_manifest(folder, config={**old.config, "note": "ours"}, **fields).version


@pytest.fixture(scope="module")
def saved(home, tmp_path_factory):
    export = tmp_path_factory.mktemp("export")
    version = variant_of("toxicity", export)
    done = run(home, "comity_training", "save", export, "--name", "ours")
    assert done.returncode == 0, done.stderr
    shutil.rmtree(export)
    return done.stdout.strip(), version


def test_a_service_takes_a_tag(home, saved):
    tag, version = saved
    with running_service({"BENTOML_HOME": home}, ["--models", tag]) as service:
        assert (
            client_of(service).get("/v1/models").json()["models"]["toxicity"]["version"] == version
        )


def test_a_command_takes_the_latest_tag(home, saved):
    options = ("--models", "ours:latest", "--format", "jsonl")
    done = run(home, "comity", "analyze", "-", *options, stdin=json.dumps({"text": PLAIN}))
    assert saved[1] in done.stdout, done.stderr


@pytest.mark.parametrize("command", [["serve"], ["bots", "nightly"], ["threads", "-"]])
def test_an_unknown_tag_is_named(home, command):
    done = run(home, "comity", *command, "--models", "nobodys:latest", stdin=json.dumps(THREAD))
    assert "error: nobodys:latest is neither a folder nor a tag" in done.stderr


@pytest.mark.parametrize("fault", ["damaged", "empty", "name"])
def test_nothing_is_saved_from_a_bad_folder_or_under_a_bad_name(tmp_path, fault):
    if fault != "empty":
        variant_of("threads", tmp_path / "export")
    if fault == "damaged":
        (tmp_path / "export" / "threads" / "escalation.json").write_text("{}")
    name = "../no good" if fault == "name" else "ours"
    done = run(tmp_path / "home", "comity_training", "save", tmp_path / "export", "--name", name)
    assert done.stderr.splitlines()[-1].startswith("error: ")
    assert list(tmp_path.glob("home/models/*")) == []
