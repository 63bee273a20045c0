"""Teachers and their students, on a task that a tiny network learns in seconds."""

import random
from dataclasses import replace

import pytest

from comity import Analyzer
from comity.artifacts import verify_model
from comity.errors import BadInput
from comity_training.data.rows import Row
from comity_training.encoder import distillation, fit, pipeline
from comity_training.encoder.examples import Example, Sentence, Target, passages
from comity_training.encoder.recipe import load_recipe, load_teacher
from comity_training.encoder.teachers import exported_teacher, train_teacher
from tests.inference.test_artifacts import STORED
from tests.training.tiny import FILLER, MARKER, write_recipe

TEACHER = """
base_model = "{base}"
max_tokens = 32
epochs = 4
batch_size = 16
learning_rate = 3e-3
embedding_rate = 1e-2
seed = {seed}
heads = {{ toxic = 1.0 }}
sets = {{ gitter = {{}} }}
"""


def rows(source, count, labelled):
    rng = random.Random(source)
    for number in range(count):
        words = rng.choices(FILLER, k=rng.randint(5, 9))
        if number % 2:
            words[rng.randrange(5)] = MARKER
        yield Row(source, f"{source}{number}", " ".join(words), number % 2 * labelled)


SETS = {"gitter": list(rows("gitter", 500, True)), "pushback": list(rows("pushback", 500, False))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("distillation")


@pytest.fixture(scope="module")
def recipe(folder):
    """Its only set has no labels, and it does not start from a teacher's weights."""
    student = load_recipe(str(write_recipe(folder)))
    teachers = [folder / f"teacher{seed}.toml" for seed in (1, 2)]
    for seed, path in enumerate(teachers):
        path.write_text(TEACHER.format(base=student.base_model, seed=seed))
    changes = {"teachers": list(map(str, teachers)), "sets": {"pushback": {}}, "max_tokens": 24}
    return type(student)(**student.model_dump() | changes | {"epochs": 6})


def test_a_student_learns_from_unlabelled_text_and_a_second_run_repeats_no_work(
    folder, recipe, monkeypatch
):
    monkeypatch.setattr("comity_training.encoder.corpus.load_written", list)
    first = pipeline.train(recipe, SETS, folder / "models", folder / "runs")
    texts = [f"this patch is a {MARKER} now", "this patch looks a test now"]
    results = Analyzer(folder / "models").analyze(texts, ["toxicity"])["results"]
    assert [result["toxicity"]["label"] for result in results] == ["toxic", "not_toxic"]
    provenance = verify_model(folder / "models" / "toxicity").provenance
    assert (len(provenance["teachers"]), provenance["sets"]) == (2, ["gitter", "pushback"])

    monkeypatch.setattr(distillation, "open_engine", None)
    monkeypatch.setattr(fit, "batch_loss", None)
    assert pipeline.train(recipe, SETS, folder / "again", folder / "runs").version == first.version


def test_an_exported_model_teaches_what_it_learned(tmp_path):
    texts = [f"this patch is a {MARKER} now", "this patch looks a test now"]
    examples = [Example("pushback", 0, (Sentence(text),), ()) for text in texts]
    teacher = exported_teacher(STORED / "toxicity", tmp_path)
    rude, calm = distillation.distil(examples, [teacher], 1.0)
    assert rude.highest("toxic") > 0.5 > calm.highest("toxic")


def test_a_teacher_names_the_set_that_it_lacks(folder, recipe):
    with pytest.raises(BadInput, match="needs the set gitter"):
        train_teacher(load_teacher(recipe.teachers[0]), [], folder / "runs")


def test_a_long_texts_yes_goes_to_the_passage_that_bears_it_out():
    calm = Sentence("word " * 60, (Target("uncivil", 0.01),))
    rude = replace(calm, targets=(Target("uncivil", 0.9),))
    yes, no = Target("uncivil", 1), Target("toxic", 0)
    parts = passages(Example("ehsani", 1, (calm, rude, calm), (yes, no)))
    assert [(part.label, part.targets) for part in parts] == [
        (0, (no,)),
        (1, (yes, no)),
        (0, (no,)),
    ]
    unmarked = Example("ehsani", 1, (Sentence(calm.text),) * 3, (yes,))
    assert passages(unmarked) == [unmarked]
