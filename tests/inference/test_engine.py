import random
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.errors import InferenceFailed
from comity.inference import engine, session
from comity.inference.loading import TEXT_MODELS, load_text_model
from comity.inference.model import EngineOptions
from tests.text.test_prose import comments

TEXTS = [
    "Thanks, merged.",
    "This is a damn mess and you know it.",
    "Could you add a test for the empty list?",
    "Did you even run this before wasting my time?",
    "The lock is taken twice on the error path. " * 30 + "What an idiot.",
    "Ugh, this API is a bit ugly.",
    "Great work, I really appreciate the patience!",
    "Why would anyone do it this way?",
]


@pytest.fixture(scope="module", params=TEXT_MODELS)
def model(request):
    return load_text_model(request.param, options=EngineOptions("cpu"))


@pytest.fixture(scope="module")
def toxicity():
    return load_text_model("toxicity", options=EngineOptions("cpu"))


def test_a_text_reads_the_same_alone_and_in_any_batch(model):
    words = " ".join(TEXTS).split()
    rng = random.Random(0)
    others = [" ".join(rng.choices(words, k=rng.randint(1, 14))) for _ in range(40)]
    alone = [model.read([text], vector=True)[0] for text in TEXTS]
    batched = model.read([*others, *reversed(TEXTS)], vector=True)[len(others) :]
    assert batched[::-1] == alone


def test_the_cuda_graph_agrees_with_the_cpu_graph(model, monkeypatch):
    """The CUDA path, with its batches and I/O binding, run by the CPU provider."""
    model = load_text_model(model.info["name"], options=EngineOptions("cpu", early_exit=False))
    monkeypatch.setattr(
        engine, "open_on_device", lambda cpu, cuda, *_, **__: (session.open_session(cuda), "cuda")
    )
    half = load_text_model(model.info["name"], options=EngineOptions(max_batch_tokens=256))
    batched = half.read(TEXTS, vector=True)
    for text, found, expected in zip(TEXTS, batched, model.read(TEXTS, vector=True), strict=True):
        assert found["scores"] == pytest.approx(expected["scores"], abs=0.08)
        assert found["scores"] == pytest.approx(half.read([text])[0]["scores"], abs=0.01)
        assert np.corrcoef(found["vector"], expected["vector"])[0, 1] > 0.99


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="this machine may have a GPU")
def test_without_a_gpu_auto_means_cpu_and_cuda_is_refused():
    assert load_text_model("tone").info["device"] == "cpu"
    with pytest.raises(InferenceFailed, match="device 'cuda' cannot be used"):
        load_text_model("tone", options=EngineOptions("cuda"))


@given(comments)
@settings(max_examples=60)
def test_any_text_gives_scores_and_ordered_spans_within_it(toxicity, text):
    text += "\n\nyou stupid m0ron"
    (reading,) = toxicity.read([text])
    assert all(0 <= score <= 1 for score in reading["scores"].values())
    edges = [edge for span in reading.get("spans", []) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)


@given(st.lists(st.lists(st.integers(5, 99), max_size=300), max_size=8))
def test_windows_hold_every_token_once_in_order(toxicity, sentences):
    cutter = toxicity._cutter
    rebuilt = [[] for _ in sentences]
    for window in cutter.pack(sentences):
        assert len(window.ids) <= cutter.max_tokens
        for sentence, start, end, skipped in window.segments:
            assert skipped == len(rebuilt[sentence])
            rebuilt[sentence] += window.ids[start:end]
    assert rebuilt == sentences
