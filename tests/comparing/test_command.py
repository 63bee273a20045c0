import csv
import json
import shutil

import pytest
import typer

from comity.artifacts import verify_model, write_manifest
from comity.errors import BadInput
from comity_training.cli.commands.compare import compare
from tests.inference.test_artifacts import STORED
from tests.papers.tiny import invoke

ROWS = [
    (f"this patch is a {'test ' * n}{word} now", word)
    for n in range(10)
    for word in ("banana", "build")
]


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    """The stored model, which flags the word banana, with a threshold that nothing reaches."""
    folder = shutil.copytree(STORED / "toxicity", tmp_path_factory.mktemp("silent") / "toxicity")
    kept = verify_model(folder).model_dump(include={"name", "kind", "files", "config"})
    write_manifest(folder, **kept, thresholds={"toxic": 1})
    return folder.parent


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture
def labels(tmp_path):
    rows = [(text, int(word == "banana")) for text, word in ROWS]
    return write(tmp_path / "labels.csv", ["text", "label"], rows)


def test_a_clearly_worse_model_exits_with_1_and_gets_its_page(silent, labels, tmp_path):
    options = ["--against", STORED, "--own", labels, "--report", tmp_path / "page.html"]
    printed = invoke(compare, "toxicity", "--models", silent, *options, exit_code=1)
    for shown in ("toxicity, on 20 rows", "Rows whose label changed: 10", "F1 fell"):
        assert shown in printed
        assert shown in (tmp_path / "page.html").read_text("utf-8")


def test_the_better_model_passes_and_json_has_every_changed_row(silent, labels, capsys):
    compare("toxicity", STORED, silent, labels, as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert found["measures"]["F1"] == {"old": 0, "new": 1, "change": 1, "low": 1, "high": 1}
    assert {change["text"] for change in found["changes"]} == {text for text, _ in ROWS[::2]}
    assert found["new"]["version"] == verify_model(STORED / "toxicity").version
    assert not found["clearly_worse"]


@pytest.mark.parametrize(
    ("header", "unlabelled"), [(["body", "word"], False), (["text", "labels"], True)]
)
def test_an_unlabelled_file_gives_flags_and_changed_rows(
    silent, tmp_path, capsys, header, unlabelled
):
    file = write(tmp_path / "comments.csv", header, [*ROWS, *ROWS[:2], ("", "")])
    compare("toxicity", STORED, silent, file, unlabelled=unlabelled, as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert found["rows"] == 22
    assert {name: one["new"] for name, one in found["measures"].items()} == {"Flags per 100": 50}
    assert [change["expected"] for change in found["changes"]] == [None] * 11


def test_rows_that_cannot_be_read_are_not_counted_as_clean(silent, tmp_path, capsys):
    unread = [("Ta poprawka jest okropna i nikt nie powinien jej używać.", 0), ("```\nx\n```", 0)]
    file = write(tmp_path / "some.csv", ["text", "label"], [(ROWS[0][0], 1), *unread])
    compare("toxicity", STORED, silent, file, as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["not_assessed"], found["measures"]["Accuracy"]["old"]) == (1, 2, 0)
    with pytest.raises(BadInput, match="no row could be assessed"):
        compare("toxicity", STORED, silent, write(file, ["text", "label"], unread))


def test_without_a_file_the_suite_alone_compares_with_the_bundled_model(silent, capsys):
    with pytest.raises(typer.Exit):
        compare("toxicity", silent)
    printed = capsys.readouterr()
    assert "it fails more of the behaviour suite" in printed.out
    assert "warning: the new model finds 0% of the suite's 40 insult cases" in printed.err


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        ("mood", "not a detector"),
        ("tone", "holds no tone model"),
        ("threat", "not trained for the detector 'threat'"),
        ("usefulness", "give a file with --own"),
    ],
)
def test_what_cannot_be_compared_is_explained(detector, cause):
    with pytest.raises(BadInput, match=cause):
        compare(detector, STORED, STORED)


def test_a_bad_label_is_not_taken_for_an_unlabelled_file(tmp_path):
    with pytest.raises(BadInput, match="the label 'banana'"):
        compare("toxicity", STORED, own=write(tmp_path / "bad.csv", ["text", "label"], ROWS))
