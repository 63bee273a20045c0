import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from comity import artifacts
from comity.artifacts import MANIFEST, bundled_models, find_model, verify_model
from comity.bots.model import BotModel
from comity.detectors.analyzer import Analyzer
from comity.errors import BadArtifact
from comity.inference.loading import load_text_model
from comity.threads.escalation import EscalationModel
from comity.threads.model import ConversationModel

STORED = Path(__file__).parents[1] / "stored" / "encoder"


@pytest.fixture
def models(tmp_path):
    shutil.copytree(STORED / "toxicity", tmp_path / "toxicity")
    return tmp_path


def rewrite_manifest(folder, **changes):
    path = folder / MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_exported_in_format_1_still_gives_its_recorded_answers():
    recorded = json.loads((STORED / "answers.json").read_text())
    results = Analyzer(STORED, device="cpu").analyze(list(recorded), ["toxicity"])["results"]
    for result, expected in zip(results, recorded.values(), strict=True):
        assert result["toxicity"] == expected | {
            "score": pytest.approx(expected["score"], abs=0.02)
        }


@pytest.mark.parametrize("name", ["encoder_preparation_2", "blended"])
def test_a_model_of_a_later_preparation_still_gives_its_recorded_scores(name):
    folder = STORED.with_name(name)
    recorded = json.loads((folder / "answers.json").read_text())
    results = Analyzer(folder, device="cpu").analyze(list(recorded), ["toxicity"])["results"]
    scores = [result["toxicity"]["score"] for result in results]
    assert scores == pytest.approx(list(recorded.values()), abs=0.02)


@pytest.mark.parametrize("file", ["weights.bin", "cpu.onnx", "cuda.onnx", "tokenizer.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"cut short")])
def test_a_damaged_file_is_named_with_its_model(models, file, damage):
    damage(models / "toxicity" / file)
    with pytest.raises(BadArtifact, match=f"'toxicity'.*{file}"):
        load_text_model("toxicity", models)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "newer release"),
        ({"kind": "oracle"}, "kind 'oracle'"),
        ({"name": "tone"}, "holds a tone model"),
        ({"thresholds": {"toxic": 3}}, "thresholds.toxic"),
        ({"config": {}}, "does not fit"),
        ({"files": {"../x": ""}}, "outside the folder"),
    ],
)
def test_a_wrong_manifest_is_explained(models, changes, cause):
    rewrite_manifest(models / "toxicity", **changes)
    with pytest.raises(BadArtifact, match=cause):
        load_text_model("toxicity", models)


def test_a_loaded_model_is_not_affected_by_its_files(tmp_path, monkeypatch):
    folder = shutil.copytree(bundled_models() / "toxicity", tmp_path / "toxicity")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    model = load_text_model("toxicity", tmp_path)
    texts = ["Thank you!", "You are an idiot."]
    before = model.read(texts)

    with (folder / "weights.bin").open("r+b") as weights:
        weights.write((bundled_models() / "tone" / "weights.bin").read_bytes())
    assert model.read(texts) == before
    for path in folder.iterdir():
        path.write_bytes(b"")
    assert model.read(texts) == before
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("source", "load"),
    [
        (STORED / "toxicity", lambda folder: load_text_model("toxicity", folder.parent)),
        (
            STORED.parent / "classical/linear/toxicity",
            lambda folder: load_text_model("toxicity", folder.parent),
        ),
        (STORED.parent / "bots/bots", BotModel),
        (STORED.parent / "threads/escalation/threads", EscalationModel),
        (STORED.parent / "threads/words/conversation", ConversationModel),
    ],
    ids=["encoder", "classical", "accounts", "escalation", "conversation"],
)
def test_no_kind_of_model_reads_its_folder_after_verifying(tmp_path, monkeypatch, source, load):
    folder = shutil.copytree(source, tmp_path / source.name)

    def verify_then_lose_the_files(checked):
        manifest = verify_model(checked)
        shutil.rmtree(folder)
        return manifest

    monkeypatch.setattr(artifacts, "verify_model", verify_then_lose_the_files)
    load(folder)
    assert not folder.exists()


def test_a_conversation_models_encoder_outlasts_its_folder(tmp_path):
    folder = shutil.copytree(STORED.parent / "threads/vectors/conversation", tmp_path / "model")
    model = ConversationModel(folder)
    shutil.rmtree(folder)
    assert model.own_encoder.info["version"] == model.design.encoder_version


def test_errors_name_the_users_folder_and_not_its_copy(models, monkeypatch):
    rewrite_manifest(models / "toxicity", config={})
    with pytest.raises(BadArtifact, match=re.escape(f"model 'toxicity' in {models}: its manifest")):
        load_text_model("toxicity", models)
    monkeypatch.setattr(tempfile, "tempdir", str(models / "absent"))
    with pytest.raises(BadArtifact, match="TMPDIR"):
        load_text_model("toxicity", models)


def test_one_model_can_be_replaced_and_the_rest_kept(models):
    assert find_model("toxicity", models) == models / "toxicity"
    assert find_model("tone", models) == bundled_models() / "tone"


def test_a_folder_without_models_is_refused(models):
    (models / "empty").mkdir()
    for folder, cause in [("absent", "not exist"), ("empty", "no model"), ("toxicity", "above")]:
        with pytest.raises(BadArtifact, match=cause):
            find_model("tone", models / folder)


def test_bundled_models_are_whole_credited_and_within_their_budget():
    folders = [manifest.parent for manifest in bundled_models().glob(f"*/{MANIFEST}")]
    assert {"tone", "incivility", "toxicity", "bots"} <= {folder.name for folder in folders}
    for folder in folders:
        verify_model(folder)
        assert "licence" in (folder / "README.md").read_text().lower()
    assert sum(file.stat().st_size for folder in folders for file in folder.iterdir()) < 90e6
