import json
import shutil
from pathlib import Path

import pytest

from comity.artifacts import MANIFEST, bundled_models, find_model, verify_model
from comity.detectors.analyzer import Analyzer
from comity.errors import BadArtifact
from comity.inference.loading import load_text_model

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
    assert sum(file.stat().st_size for folder in folders for file in folder.iterdir()) < 55e6
