import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from comity.artifacts import verify_model, write_manifest
from comity.detectors.analyzer import Analyzer
from comity.errors import BadArtifact, BadInput, ComityError, InferenceFailed
from comity.inference.loading import load_text_model
from comity.inference.model import EngineOptions
from comity_training.classical.export import train_and_export
from comity_training.classical.families import FAMILIES
from comity_training.classical.recipe import ClassicalRecipe, load_classical_recipe
from comity_training.cli.commands.classical import classical
from comity_training.data.rows import Row
from comity_training.data.split import fold, normalise
from tests.papers import tiny
from tests.servers import PATIENCE_S, running_service

STORED = Path(__file__).parents[1] / "stored" / "classical"
ROWS = [Row("own", normalise(text), text, label) for text, label in tiny.labelled_comments(300)]
RUDE, CALM = "Stupid garbage patch.", "Test the cache driver."


def export(output, rows=ROWS, **recipe):
    recipe = ClassicalRecipe(**{"detector": "toxicity", **recipe})
    return train_and_export(recipe, {"own": rows}, output)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_exports_a_model_that_reads_each_text_alike_in_any_batch(tmp_path, family):
    grids = {"random_forest": {"n_estimators": [20]}, "gradient_boosting": {"n_estimators": [20]}}
    export(tmp_path, model=family, grids=grids)
    texts = [RUDE, CALM, f"{CALM} " * 100 + RUDE, f"> {RUDE}\n\n{CALM}", "", "Wholly unknown words"]
    analyzer = Analyzer(tmp_path)

    results = analyzer.analyze(texts, ["toxicity"])["results"]
    labels = [result["toxicity"]["label"] for result in results[:5]]
    assert labels == ["toxic", "not_toxic", "toxic", "not_toxic", "not_toxic"]
    assert results[4]["warnings"] == ["no_prose"]
    assert results == [analyzer.analyze([text], ["toxicity"])["results"][0] for text in texts]


def test_unknown_words_have_no_rude_neighbours_in_a_file_sorted_by_label(tmp_path):
    export(tmp_path, sorted(ROWS, key=lambda row: -row.label), model="knn")
    (result,) = Analyzer(tmp_path).analyze(["Wholly unknown words"], ["toxicity"])["results"]
    assert result["toxicity"]["label"] == "not_toxic"


def test_fold_zero_has_no_part_in_the_model(tmp_path):
    spoiled = [
        row if fold(row.key) else replace(row, text=f"Secret {row.text}", label=1 - row.label)
        for row in ROWS
    ]
    assert export(tmp_path / "a").version == export(tmp_path / "b", spoiled).version


def test_a_text_in_another_sets_fold_zero_is_not_trained_on(tmp_path):
    recipe = ClassicalRecipe(detector="toxicity", sets=["toxicr"])
    toxicr = [replace(row, source="toxicr") for row in ROWS]
    key = next(str(number) for number in range(99) if fold(number) == 0)
    ehsani = [replace(row, source="ehsani", key=key) for row in ROWS[:100]]

    alone = train_and_export(recipe, {"toxicr": toxicr}, tmp_path).provenance
    beside = train_and_export(recipe, {"toxicr": toxicr, "ehsani": ehsani}, tmp_path).provenance
    assert beside["sets"] == ["toxicr"]
    assert beside["training_texts"] < 0.8 * alone["training_texts"]


def test_an_export_that_disagrees_leaves_the_old_model(tmp_path):
    before = export(tmp_path)
    with pytest.raises(ComityError, match="differs from its source"):
        export(tmp_path, model="svm", grids={"svm": {"kernel": ["poly"]}})
    assert verify_model(tmp_path / "toxicity") == before


def test_too_few_labels_and_bad_recipes_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"0 positive and \d+ negative texts are left for training"):
        export(tmp_path, [row for row in ROWS if not row.label])
    with pytest.raises(BadInput, match="model: Input should be 'cart'"):
        load_classical_recipe("toxicity", "forest")
    with pytest.raises(BadInput, match="one of incivility, tone, toxicity"):
        load_classical_recipe("toxic")
    assert not list(tmp_path.iterdir())


def test_a_teams_own_file_becomes_models_that_the_service_serves(tmp_path, monkeypatch):
    labels, models = tmp_path / "labels.csv", tmp_path / "my-models"
    tiny.write_csv(labels, [{"text": row.text, "label": row.label} for row in ROWS])
    tiny.invoke(classical, "tone", "--own", labels, "--output", models)
    tiny.invoke(classical, "incivility", "--own", labels, "--output", models, "--model", "svm")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        tiny.invoke(classical, *tiny.example("classical.md")[0])

    texts = [f"🙂 {CALM} {RUDE}", CALM]
    with running_service(args=["--models", models]) as service:
        answer = httpx.post(f"{service.url}/v1/analyze", json={"texts": texts}, timeout=PATIENCE_S)

    assert answer.json() == Analyzer(models).analyze(texts)
    assert answer.json()["models"]["toxicity"] == verify_model(models / "toxicity").version
    rude, calm = answer.json()["results"]
    uncivil = [one for one in rude["incivility"]["sentences"] if one["label"] == "uncivil"]
    assert [texts[0][one["start"] : one["end"]] for one in uncivil] == [RUDE]
    assert (rude["toxicity"]["label"], calm["toxicity"]["label"]) == ("toxic", "not_toxic")
    assert (rude["tone"]["label"], calm["tone"]["label"]) == ("tone_bearing", "technical")


@pytest.mark.parametrize("scorer", ["linear", "trees", "kernel", "neighbours"])
def test_a_stored_model_still_gives_its_recorded_answers(scorer):
    recorded = json.loads((STORED / "answers.json").read_text())[scorer]
    readings = load_text_model("toxicity", STORED / scorer).read(list(recorded))
    scores = [reading["scores"]["toxic"] for reading in readings]
    assert scores == pytest.approx(list(recorded.values()), abs=2e-4)


def test_serving_a_classical_model_imports_no_training_library():
    program = (
        "import sys, comity.inference.classical;"
        "print({'sklearn', 'scipy', 'torch', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_cuda_is_refused_rather_than_ignored():
    with pytest.raises(InferenceFailed, match="runs on the CPU"):
        load_text_model("toxicity", STORED / "linear", EngineOptions(device="cuda"))


@pytest.mark.parametrize(("file", "content"), [("weights.npz", "PK\x03\x04"), ("terms.json", "[]")])
def test_a_model_whose_files_do_not_fit_is_named(tmp_path, file, content):
    folder = shutil.copytree(STORED / "linear" / "toxicity", tmp_path / "toxicity")
    manifest = verify_model(folder).model_dump(exclude={"format_version", "version"})
    (folder / file).write_text(content)
    write_manifest(folder, **manifest)
    with pytest.raises(BadArtifact, match=f"model 'toxicity'.*{file}"):
        load_text_model("toxicity", tmp_path)
