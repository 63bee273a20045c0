import json
import shutil
from pathlib import Path

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity import Analyzer
from comity.errors import BadArtifact
from comity.inference.loading import load_text_model
from comity.inference.model import EngineOptions, Piece
from tests.inference.test_artifacts import rewrite_manifest
from tests.servers import PATIENCE_S, running_service

STORED = Path(__file__).parents[1] / "stored" / "imported"
RECORDED = json.loads((STORED / "answers.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def model():
    return load_text_model("incivility", STORED, EngineOptions("cpu", max_batch_tokens=100))


def score(model, text):
    return model.read([text])[0]["scores"]["uncivil"]


def test_a_model_imported_in_format_1_still_gives_its_recorded_answers():
    detectors = ["incivility", "usefulness"]
    analysis = Analyzer(STORED, device="cpu").analyze(list(RECORDED), detectors, tone_step=False)
    for result, expected in zip(analysis["results"], RECORDED.values(), strict=True):
        for name in detectors:
            assert result[name]["label"] == expected[name]["label"]
            assert result[name]["score"] == pytest.approx(expected[name]["score"], abs=1e-3)


def test_each_sentence_is_scored_as_if_alone_and_code_is_not_read(model):
    sentences = ["Thanks.", "You are an idiot.", "Merged."]
    text = f"{sentences[0]} {sentences[1]}\n\n```\nthe build\n```\n> the patch\n\n{sentences[2]}"
    (reading,) = model.read([text])
    alone = [score(model, sentence) for sentence in sentences]
    assert len(set(alone)) == 3
    assert [text[start:end] for start, end, _, _ in reading["sentences"]] == sentences
    assert [found for _, _, found, _ in reading["sentences"]] == pytest.approx(alone, abs=2e-4)
    assert reading["scores"]["uncivil"] == pytest.approx(max(alone), abs=2e-4)
    assert model.read(["```\nthe build\n```"])[0]["warnings"] == ["no_prose"]


def test_text_in_another_language_is_not_assessed():
    text = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę po ostatniej zmianie."
    options = {"thresholds": {"incivility": 0}, "tone_step": False}
    (result,) = Analyzer(STORED).analyze([text], ["incivility"], **options)["results"]
    assert (result["language"], result["warnings"]) == ("pl", ["unsupported_language"])
    assert result["incivility"]["label"] == "civil"
    assert (result["assessed"], result["incivility"]["score"]) == (False, 0)


def test_a_sentence_over_the_models_limit_is_read_to_its_end(model):
    halves = ["the " * 50, "you are an idiot thanks " * 10]
    alone = [score(model, half) for half in halves]
    assert abs(alone[0] - alone[1]) > 0.001
    for text in ("".join(halves), "".join(reversed(halves))):
        (reading,) = model.read([text])
        assert len(reading["sentences"]) == 1
        assert reading["scores"]["uncivil"] == pytest.approx(max(alone), abs=2e-4)


@given(st.lists(st.lists(st.integers(0, 60), min_size=1, max_size=64), min_size=1, max_size=12))
def test_a_pieces_output_does_not_depend_on_its_batch(model, inputs):
    pieces = [Piece(len(ids), (0, ids)) for ids in inputs]
    alone = [model.forward([piece])[0] for piece in pieces]
    np.testing.assert_allclose(model.forward(pieces), alone, atol=1e-4)


@pytest.mark.parametrize("config", [{"columns": {"uncivil": 5}}, {"calibration": {"uncivil": [1]}}])
def test_a_manifest_that_does_not_fit_the_graph_is_refused(tmp_path, config):
    folder = shutil.copytree(STORED / "incivility", tmp_path / "incivility")
    stored = json.loads((folder / "manifest.json").read_text())["config"]
    rewrite_manifest(folder, config=stored | config)
    with pytest.raises(BadArtifact, match="does not fit"):
        load_text_model("incivility", tmp_path)


def test_the_service_runs_it_on_short_and_long_texts(model):
    texts = [*RECORDED, "This is the patch. " * 400 + "You are an idiot."]
    with running_service(args=["--models", STORED]) as service:
        url = f"{service.url}/v1/incivility"
        answer = httpx.post(url, json={"texts": texts}, timeout=PATIENCE_S).json()
    assert answer["models"] == {"incivility": model.info["version"]}
    served = [result["incivility"]["score"] for result in answer["results"]]
    assert served == pytest.approx([score(model, text) for text in texts], abs=2e-4)
