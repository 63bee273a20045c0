"""The runners of one process share the bundled multilingual model's reading of a sentence."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from comity import Analyzer
from comity.inference.engine import Engine
from comity.inference.loading import TEXT_MODELS
from comity.text.comments import Comment

TEXT = "Diese Änderung ist wirklich eine gute Idee. Aber du bist ein dummer Idiot."


@pytest.fixture(scope="module")
def models():
    analyzer = Analyzer(device="cpu", threads=1)
    return {name: analyzer.model(name) for name in TEXT_MODELS}


@pytest.fixture
def windows_read(monkeypatch):
    read, run = [], Engine.run
    monkeypatch.setattr(Engine, "run", lambda self, own: read.extend(own) or run(self, own))
    return read


def test_each_sentence_is_read_once_and_scores_as_it_does_unshared(models, windows_read):
    alone = [model.read([TEXT]) for model in models.values()]
    assert len(windows_read) == 2 * len(models)
    windows_read.clear()
    comment = Comment(TEXT)
    with ThreadPoolExecutor(len(models)) as pool:
        assert list(pool.map(lambda model: model.read([comment]), models.values())) == alone
    assert len(windows_read) == 2


def test_a_runner_reads_for_itself_what_another_failed_to(models, monkeypatch):
    expected, comment = models["toxicity"].read([TEXT]), Comment(TEXT)
    began, may_fail = Event(), Event()

    def fail(pieces):
        began.set()
        may_fail.wait()
        raise MemoryError

    monkeypatch.setattr(models["tone"]._multilingual, "forward", fail)
    with ThreadPoolExecutor(2) as pool:
        failing = pool.submit(models["tone"].read, [comment])
        began.wait()
        waiting = pool.submit(models["toxicity"].read, [comment])
        try:
            with pytest.raises(TimeoutError):
                waiting.result(0.2)
        finally:
            may_fail.set()
        assert waiting.result() == expected
        assert isinstance(failing.exception(), MemoryError)
