import itertools

import pytest

from comity import Analyzer
from comity.text import prepare
from comity_training.data.behaviour import load_behaviour
from comity_training.data.further import FURTHER_SETS
from comity_training.data.grades import load_grades, text_digest
from comity_training.data.public import load_sets
from comity_training.data.rows import Row
from comity_training.data.split import Split, fold, normalise, split_sets
from comity_training.data.written import LEVELS, load_written
from comity_training.encoder.corpus import split_with_written
from comity_training.encoder.examples import marked_sentences
from comity_training.evaluation.public import evaluate_public


def key_in(wanted):
    return (str(number) for number in itertools.count() if (fold(number) == 0) == wanted)


def test_a_row_that_shares_text_comment_or_thread_with_fold_0_is_not_used():
    test_key, other = next(key_in(True)), key_in(False)
    held_out = Row("a", test_key, "Same  Text", 1, comment_id="c1", thread="a:1")
    others = [
        Row("b", next(other), "same text", 0),
        Row("b", next(other), "edited since", 0, comment_id="c1", thread="b:9"),
        Row("b", next(other), "a neighbour in that thread", 0, comment_id="c2", thread="b:9"),
        Row("b", next(other), "unrelated", 0, comment_id="c3", thread="b:10"),
    ]
    split = split_sets({"a": [held_out], "b": others})
    assert split.test == {"a": [held_out], "b": []}
    assert split.train["b"] + split.validation["b"] == others[-1:]


def test_written_spans_mark_words_of_abusive_comments_only():
    marked = [row for row in load_written() if row.spans]
    assert len(marked) > 300
    for row in marked:
        assert LEVELS[row.label] not in ("technical", "civil")
        assert "⟦" not in row.text
        assert all(row.text[start:end] == row.text[start:end].strip() for start, end in row.spans)


def test_marked_spans_follow_their_words_into_prepared_sentences():
    text = "Fine.\n\nSee   `x()`  **this**   awful hack."
    start = text.index("awful")
    _, sentence = marked_sentences(prepare(text), toxic_spans=[(start, start + 5)])
    assert [sentence.text[first:last] for first, last in sentence.toxic_spans] == ["awful"]


@pytest.fixture(scope="module")
def split(public_data) -> Split:
    return split_with_written(load_sets(public_data("calm_threads")))


def test_no_public_test_text_is_trained_or_tuned_on(split):
    def texts(part):
        return {normalise(row.text) for rows in part.values() for row in rows}

    assert len(split.test["sentences"]) == 257
    assert texts(split.test).isdisjoint(texts(split.train) | texts(split.validation))


def test_no_comment_of_fold_0_is_graded(split):
    def digests(*parts):
        return {text_digest(row.text) for part in parts for rows in part.values() for row in rows}

    assert load_grades().keys() <= digests(split.train, split.validation)
    assert load_grades().keys().isdisjoint(digests(split.test))
    assert len(load_grades()) > 10_000


def test_no_case_of_the_behaviour_suite_is_trained_or_tuned_on(split):
    written = {row.key for part in (split.train, split.validation) for row in part["written"]}
    assert len(load_behaviour()) > 600
    assert written.isdisjoint(normalise(case.text) for case in load_behaviour())


def test_the_bundled_models_keep_their_accuracy_on_validation_rows(split):
    # Whole sets, and those from other sites, would take many minutes.
    sets = {
        name: rows[:: 1 + len(rows) // 500]
        for name, rows in split.validation.items()
        if name not in FURTHER_SETS or name == "calm_threads"
    }
    figures = evaluate_public(Analyzer(), sets, ["toxicity", "incivility", "tone"])
    found = {(figure.data, figure.measure): figure.estimate.value for figure in figures}
    assert found["calm_threads", "flagged, balanced"] <= 0.02
    assert found["toxicr", "toxicity F1"] >= 0.79
    assert found["ehsani", "incivility F1"] >= 0.57
    assert found["kernel_tone", "tone macro-F1"] >= 0.62
    assert found["sgid", "discrimination F1"] >= 0.76
    assert found["usefulness", "called toxic"] <= 0.01
    assert found["usefulness", "called uncivil"] <= 0.02
    assert found["ehsani", "uncivil comments lost at the tone step"] <= 0.05
