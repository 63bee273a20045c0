"""Folders that were exported in format 1 must give the same answers in every later release."""

import json
import shutil
from pathlib import Path

import pytest

from comity.artifacts import write_manifest
from comity.errors import BadArtifact
from comity.threads import ThreadAssessor
from comity.threads.escalation import EscalationModel
from tests.threads.samples import assert_explained, request

STORED = Path(__file__).parents[1] / "stored" / "threads"
ANSWERS = json.loads((STORED / "answers.json").read_text("utf-8"))


def test_a_stored_escalation_model_gives_its_recorded_answers():
    forecast = EscalationModel(STORED / "escalation" / "threads").forecast
    for case in ANSWERS["escalation"]:
        assert forecast.score(case["incivility"]).value == pytest.approx(case["score"], abs=1e-5)


@pytest.mark.parametrize(("encoding", "warnings"), [("words", []), ("vectors", ["own_encoder"])])
def test_a_stored_conversation_model_gives_its_recorded_answers(analyzer, encoding, warnings):
    response = ThreadAssessor(STORED / encoding).assess_locally(
        request(*ANSWERS["threads"]), analyzer
    )
    for result, expected in zip(response["results"], ANSWERS[encoding], strict=True):
        assert {name: result[name]["score"] for name in expected} == pytest.approx(
            expected, abs=0.05
        )
        assert result["warnings"] == warnings
        assert_explained(result)
    assert ("conversation_encoder" in response["models"]) == bool(warnings)


def without_encoder(folder):
    shutil.rmtree(folder / "incivility")


def cut_short(folder):
    (folder / "weights.npz").write_bytes(b"PK")


def with_other_config(folder):
    write_manifest(folder, name="conversation", kind="conversation", files=["weights.npz"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (without_encoder, "incivility/ is missing"),
        (cut_short, "weights.npz does not match"),
        (with_other_config, "does not fit its files"),
    ],
)
def test_a_damaged_conversation_model_is_named_when_it_is_loaded(tmp_path, damage, cause):
    shutil.copytree(STORED / "vectors", tmp_path, dirs_exist_ok=True)
    damage(tmp_path / "conversation")
    with pytest.raises(BadArtifact, match=f"'conversation'.*{cause}"):
        ThreadAssessor(tmp_path)
