"""The lexical model, and the bundled models' first stage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity import Analyzer
from comity.inference.lexical import ROWS, WEIGHT_UNIT, LexicalModel, features
from comity.inference.loading import TEXT_MODELS, load_text_model
from comity.inference.model import EngineOptions
from comity_training.data.written import is_validation, load_written
from comity_training.encoder.lexical import ngram_matrix

WEIGHTS = np.random.default_rng(0).integers(-2000, 2000, (ROWS, 2), np.int16)
WEIGHTS[0] = 0
MODEL = LexicalModel(WEIGHTS, [0.5, -1])
sentences = st.lists(st.text(st.characters() | st.sampled_from("ab '\1."), max_size=90), min_size=1)
PLAIN = "the cache key leaves out the locale and the request is sent again after the timeout"


@given(sentences)
def test_a_sentence_scores_the_same_whatever_stands_beside_it(texts):
    assert MODEL.logits(texts).tolist() == [MODEL.logits([text])[0].tolist() for text in texts]


@given(sentences)
def test_training_and_serving_read_the_same_ngrams(texts):
    expected = ngram_matrix(texts) @ WEIGHTS[:, 1].astype(float) * WEIGHT_UNIT - 1
    assert MODEL.logits(texts)[:, 1] == pytest.approx(expected, abs=1e-3)


def test_the_hash_that_stored_weights_rely_on_does_not_change():
    rows, bounds = features(["Fix 2 bugs"])
    assert (bounds.tolist(), rows[:, 5].tolist()) == ([0, 15], [219120, 222997, 207542, 243204])


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(device="cpu", threads=1)


@pytest.mark.parametrize("name", TEXT_MODELS)
def test_plainly_ordinary_text_never_reaches_the_encoder(analyzer, name):
    job = analyzer.model(name).preprocess("Rebased onto the main branch. The log is attached.")
    assert (job.cleared, job.pieces) == (2, [])


@pytest.mark.parametrize("name", TEXT_MODELS)
@pytest.mark.parametrize(
    "text",
    [
        "You are an 1d10t",
        "Fix the f*ck1ng parser",
        "Update the m o r o n file",
        "Merged by an іdіоt",
        "You are an idoit",
        "Merged 🖕",
        "Du bist ein Vollidiot und dein Code ist Müll",
        "ты тупой идиот",
        f"{PLAIN} {PLAIN} you idiot {PLAIN} {PLAIN}",
        f"{PLAIN} " * 10 + "and you are a worthless moron",
    ],
)
def test_disguises_other_languages_and_padding_are_no_way_round_it(analyzer, name, text):
    job = analyzer.model(name).preprocess(text)
    assert job.pieces and not job.cleared


@pytest.mark.parametrize("place", range(6))
def test_an_insult_scores_the_same_among_harmless_sentences(analyzer, place):
    parts = ["Thanks.", "It builds.", "Tests pass.", "I rebased.", "See the log."]
    parts.insert(place, "You people are useless.")
    alone, among = analyzer.analyze([parts[place], " ".join(parts)])["results"]
    assert alone["flagged"] and among["flagged"]
    assert all(alone[name]["score"] == among[name]["score"] for name in ("incivility", "toxicity"))


@pytest.mark.parametrize(("name", "head"), [("incivility", "uncivil"), ("toxicity", "toxic")])
def test_padded_abuse_that_the_encoder_would_flag_reaches_it(analyzer, name, head):
    short = [row.text for row in load_written() if is_validation(row) and len(row.text) < 70]
    padded = [f"{PLAIN}, {text.rstrip('.!?')}, and {PLAIN}" for text in short]
    everything = load_text_model(name, None, EngineOptions("cpu", first_stage=False))
    scores = np.array([output["scores"][head] for output in everything.read(padded)])
    flagged = np.array(padded)[scores >= everything.info["thresholds"][head]].tolist()
    reaching = [text for text in flagged if analyzer.model(name).preprocess(text).pieces]
    assert len(flagged) > 30 and len(reaching) >= 0.97 * len(flagged)
