import json
import random
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from comity import Analyzer
from comity.artifacts import verify_model
from comity.errors import BadInput, InferenceFailed
from comity_training.cli.commands.compare import compare
from comity_training.cli.commands.importing import import_classifier
from comity_training.data.rows import Row
from comity_training.data.split import fold
from comity_training.importing import pipeline
from comity_training.importing.heads import choose_heads
from comity_training.importing.pipeline import import_model
from tests.importing.tiny import WORDS, write_classifier
from tests.papers.tiny import example, invoke, write_csv

SENTENCES = ["You are an idiot.", "Thanks", "This patch is the one that broke it.", "Merged."]
SEVERAL = {"problem_type": "multi_label_classification"}


def source_scores(folder, texts):
    answers = transformers.pipeline("text-classification", str(folder), top_k=None)(list(texts))
    return [{one["label"]: one["score"] for one in answer} for answer in answers]


def scores(models, detector, texts):
    results = Analyzer(models).analyze(texts, [detector], tone_step=False)["results"]
    return [result[detector]["score"] for result in results]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_classifier(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def exported(source, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    import_model(str(source), "toxicity", models, labels=["rude"])
    return models / "toxicity"


@pytest.fixture
def same_graph(exported, monkeypatch):
    """Exporting is the slow step, so tests of the other steps reuse one graph."""

    def copy(_, folder):
        return [shutil.copy(exported / f, folder) and f for f in ("model.onnx", "weights.bin")]

    monkeypatch.setattr(pipeline, "write_graph", copy)


@pytest.mark.parametrize(
    ("kind", "labels", "settings", "detector", "yes"),
    [
        ("roberta", ["fine", "rude", "hate"], {}, "toxicity", ["rude", "hate"]),
        ("xlm-roberta", ["rude"], {}, "toxicity", []),
        ("distilbert", ["rude", "fine"], {}, "tone", ["rude"]),
        ("deberta", ["fine", "rude"], {}, "incivility", ["rude"]),
        ("deberta-v2", ["fine", "rude"], SEVERAL, "toxicity", ["rude"]),
        ("modernbert", ["fine", "rude"], {}, "incivility", ["rude"]),
    ],
)
def test_each_architecture_scores_as_its_pipeline_does_alone_and_in_a_batch(
    tmp_path, kind, labels, settings, detector, yes
):
    source = write_classifier(tmp_path / "source", kind, labels, **settings)
    import_model(str(source), detector, tmp_path, labels=yes)
    expected = [
        sum(one[name] for name in yes or labels) for one in source_scores(source, SENTENCES)
    ]
    assert max(expected) - min(expected) > 0.005
    assert scores(tmp_path, detector, SENTENCES) == pytest.approx(expected, abs=2e-4)
    alone = [scores(tmp_path, detector, [text])[0] for text in SENTENCES]
    assert alone == pytest.approx(expected, abs=2e-4)


def test_the_command_maps_further_labels_to_categories(tmp_path):
    source = write_classifier(tmp_path / "source", "bert", ["toxic", "obscene", "a=b"], **SEVERAL)
    command = [sys.executable, "-m", "comity_training", "import", source, "--detector", "toxicity"]
    command += ["--label", "TOXIC", "--map", "obscene=profanity", "--output", tmp_path]
    command += ["--map", "a=b=insult", "--map", "1=insult"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

    expected = source_scores(source, SENTENCES)
    for detector, names in [
        ("toxicity", ["toxic"]),
        ("profanity", ["obscene"]),
        ("insult", ["obscene", "a=b"]),
    ]:
        highest = [max(one[name] for name in names) for one in expected]
        assert scores(tmp_path, detector, SENTENCES) == pytest.approx(highest, abs=2e-4)
    with pytest.raises(BadInput, match="not trained for the detector 'threat'"):
        scores(tmp_path, "threat", SENTENCES)
    assert "| `profanity` | `obscene` | 0.5 |" in (tmp_path / "toxicity/README.md").read_text()


def test_the_manuals_example_imports_and_compares(source, same_graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    configured(id2label={0: "fine", 1: "toxic"})(
        shutil.copytree(source, tmp_path / "unitary/toxic-bert")
    )
    write_csv(tmp_path / "comments.csv", [{"text": text} for text in SENTENCES])
    importing, comparing = example("importing.md")
    invoke(import_classifier, *importing)
    # Its weights are random, so it is clearly worse than the bundled model.
    invoke(compare, *comparing, exit_code=1)
    assert "toxicity, on 4 rows" in (tmp_path / "comparison.html").read_text("utf-8")


def test_the_folder_holds_no_path_of_the_machine_that_made_it(source, exported):
    for file in exported.iterdir():
        assert str(source.parent).encode() not in file.read_bytes()
        assert b"site-packages" not in file.read_bytes()


@pytest.fixture(scope="module")
def own(source):
    """Rows whose label is whether the source puts them in its upper half."""
    rng = random.Random(0)
    texts = list({" ".join(rng.choices(WORDS, k=5)): None for _ in range(200)})
    found = [one["rude"] for one in source_scores(source, texts)]
    cut = sorted(found)[len(found) // 2]
    return [Row("own", t, t, int(score >= cut)) for t, score in zip(texts, found, strict=True)]


def test_own_labels_calibrate_the_score_and_set_the_threshold(source, own, same_graph, tmp_path):
    def measured(rows):
        manifest = import_model(str(source), "tone", tmp_path, labels=["rude"], own=rows)
        found = scores(tmp_path, "tone", [row.text for row in own])
        flagged = [score >= manifest.thresholds["tone_bearing"] for score in found]
        right = sum(flag == row.label for flag, row in zip(flagged, own, strict=True))
        return manifest, sum(found) / len(own), right / len(own)

    _, _, right_before = measured(None)
    manifest, mean_score, right = measured(own)
    assert mean_score == pytest.approx(0.5, abs=0.05)
    assert right > 0.85 > right_before
    assert manifest.thresholds["tone_step"] < manifest.thresholds["tone_bearing"]
    assert measured([row for row in own if fold(row.key)])[0].version == manifest.version


def test_labels_that_cannot_calibrate_are_refused(source, own, same_graph, tmp_path):
    with pytest.raises(BadInput, match="both labels"):
        import_model(str(source), "tone", tmp_path, labels=["rude"], own=own[:1])
    opposite = [Row("own", row.key, row.text, 1 - row.label) for row in own]
    with pytest.raises(BadInput, match="check --label"):
        import_model(str(source), "tone", tmp_path, labels=["rude"], own=opposite)


def test_an_export_that_disagrees_is_refused_and_the_old_model_kept(source, same_graph, tmp_path):
    old = import_model(str(source), "toxicity", tmp_path, labels=["rude"])
    with pytest.raises(InferenceFailed, match="disagrees with its source"):
        import_model(str(source), "toxicity", tmp_path, labels=["fine"])
    assert verify_model(tmp_path / "toxicity") == old


def configured(**changes):
    def change(folder):
        path = folder / "config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return change


def without(pattern):
    return lambda folder: [file.unlink() for file in folder.glob(pattern)]


def pickled(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def headless(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: one.clone() for name, one in weights.items() if "classifier" not in name}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (configured(model_type="gpt2"), "'gpt2'; only BERT, RoBERTa"),
        (configured(model_type="home-made"), "'home-made'; only BERT"),
        (configured(auto_map={"AutoModelForSequenceClassification": "own.Model"}), "never run"),
        (configured(architectures=["BertForMaskedLM"]), "not a sequence classifier"),
        (configured(problem_type="regression"), "regression"),
        (configured(hidden_size=32), "cannot load"),
        (without("config.json"), "no config.json"),
        (without("tokenizer*"), "tokenizer"),
        (lambda folder: (folder / "config.json").write_text("{"), "cannot load"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "cannot load"),
        (pickled, "model.safetensors"),
        (headless, "lacks the weights classifier"),
    ],
)
def test_a_model_that_will_not_do_gets_one_line(source, tmp_path, change, cause):
    change(shutil.copytree(source, tmp_path / "source"))
    with pytest.raises(BadInput, match=cause) as refusal:
        import_model(str(tmp_path / "source"), "toxicity", tmp_path / "models", labels=["rude"])
    assert "\n" not in refusal.value.message
    assert not (tmp_path / "models" / "toxicity").exists()


@pytest.mark.parametrize(
    ("detector", "labels", "maps", "cause"),
    [
        ("toxicity", [], [], "--label; the model has 'fine', 'rude'"),
        ("toxicity", ["toxic"], [], "no label 'toxic', only 'fine', 'rude'"),
        ("toxicity", ["fine", "rude"], [], "always be 1"),
        ("toxicity", ["rude"], ["insult"], "not LABEL=DETECTOR"),
        ("toxicity", ["rude"], ["rude=usefulness"], "one of discrimination, insult"),
        ("tone", ["rude"], ["rude=insult"], "takes no --map"),
    ],
)
def test_a_wrong_label_is_explained(detector, labels, maps, cause):
    config = transformers.BertConfig(id2label={0: "fine", 1: "rude"})
    with pytest.raises(BadInput, match=cause):
        choose_heads(config, detector, labels, maps)
