import json

import pytest

from comity.detectors.analyzer import Analyzer
from comity.offline.threads.sources.reading import FileOptions, read_threads
from comity.threads import ThreadAssessor
from tests.files.running import run_main
from tests.github.stand_in import GitHubStandIn
from tests.threads.samples import request


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    monkeypatch.setenv("COMITY_GITHUB_API_URL", "http://127.0.0.1:9")
    for name in ("GITHUB_TOKEN", "MODELS", "DEVICE", "THRESHOLDS", "URL"):
        monkeypatch.delenv(f"COMITY_{name}", raising=False)


@pytest.fixture
def github(monkeypatch):
    with GitHubStandIn() as stand_in:
        monkeypatch.setenv("COMITY_GITHUB_API_URL", stand_in.url)
        yield stand_in


@pytest.fixture
def read(tmp_path):
    def threads_in(*contents, suffix=".json", **options):
        paths = [tmp_path / f"{index}{suffix}" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return read_threads([str(path) for path in paths], FileOptions(**options))

    return threads_in


@pytest.fixture(scope="package")
def analyzer():
    return Analyzer(device="cpu", threads=1)


@pytest.fixture(scope="package")
def assess(analyzer):
    """The results for some threads, from the bundled models."""
    assessor = ThreadAssessor()

    def results(*threads, **fields):
        return assessor.assess_locally(request(*threads, **fields), analyzer)["results"]

    return results


@pytest.fixture
def command(monkeypatch, capsys, analyzer):
    """Run a console script's `main` in this process; gives its exit code, output and errors."""
    # Loading the bundled models once is most of the time that this saves.
    monkeypatch.setattr(Analyzer, "model", _sharing(Analyzer.model, analyzer))

    return lambda main, *arguments: run_main(main, ["threads", *arguments], capsys)


def _sharing(load, shared):
    def model(self, name):
        replaced = self._folder is not None and (self._folder / name).exists()
        return load(self if replaced else shared, name)

    return model
