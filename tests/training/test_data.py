import itertools
from collections import defaultdict

import pytest

from comity import Analyzer
from comity_training.data.behaviour import load_behaviour
from comity_training.data.grades import load_grades, text_digest
from comity_training.data.public import load_sets
from comity_training.data.rows import Row
from comity_training.data.split import fold, normalise, split_sets
from comity_training.data.table import select, table_of
from comity_training.data.written import LEVELS, load_written
from comity_training.evaluation.public import TESTS, Answers, evaluate_shortcuts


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


@pytest.fixture(scope="module")
def sets(public_data):
    return load_sets(public_data("calm_threads"))


@pytest.fixture(scope="module")
def table(sets):
    return table_of(sets)


def texts(table, *parts):
    return {normalise(text) for text in {row.text for row in table if row.part in parts}}


def test_no_test_text_and_no_case_of_the_behaviour_suite_is_trained_or_tuned_on(table):
    assert len([row for row in select(table, "civility") if row.part == "test"]) == 257
    seen = texts(table, "train", "validation")
    assert seen.isdisjoint(texts(table, "test"))
    written = {row.key for row in table if row.source == "written"}
    assert len(load_behaviour()) > 600
    assert written.isdisjoint(normalise(case.text) for case in load_behaviour())


def test_no_sentence_of_fold_0_is_graded(table):
    assert len(load_grades()) > 10_000
    assert load_grades().keys().isdisjoint(text_digest(r.text) for r in table if r.part == "test")


def test_thresholds_rest_on_thousands_of_ordinary_comments(table):
    ordinary = [row for row in select(table, None, "calm_threads") if row.part == "validation"]
    assert len(ordinary) > 2000


def test_the_near_twins_of_hatemoji_stay_together(sets, table):
    pair_of = {row.text: row.thread for row in sets["hatemoji"]}
    parts = defaultdict(set)
    for row in select(table, None, "hatemoji"):
        parts[pair_of[row.text]].add(row.part)
    assert len(parts) < 0.8 * len(pair_of)
    assert all(len(own) == 1 for own in parts.values())


def test_the_bundled_models_keep_their_accuracy_on_validation_rows(table):
    validation = [row for row in table if row.part == "validation"]
    tests = [test for test in TESTS if test.sign or test.sources == ("usefulness",)]
    figures = Answers(Analyzer()).figures(validation, [one.detector for one in tests], tests)
    found = {(one.data.split(", ")[0], one.measure): one.estimate.value for one in figures}
    assert found["atuc", "plainly uncivil comments flagged, balanced"] >= 0.55
    assert found["atuc", "mild comments flagged, balanced"] <= 0.1
    assert found["calm_threads", "ordinary comments flagged, balanced"] <= 0.011
    assert found["toxicr", "toxicity F1"] >= 0.79
    assert found["ehsani", "incivility F1"] >= 0.57
    assert found["kernel_tone", "tone macro-F1"] >= 0.62
    assert found["sgid", "discrimination F1"] >= 0.76
    assert found["usefulness", "flagged"] <= 0.01


def test_the_first_stage_and_the_tone_step_lose_next_to_no_flags(table):
    rows = [
        row for row in table if row.part == "validation" and row.source in ("atuc", "calm_threads")
    ]
    figures = evaluate_shortcuts(Analyzer(), None, rows, ["incivility"])
    found = {one.measure: one.estimate.value for one in figures}
    assert found["sentences cleared by the first stage of incivility"] > 0.5
    assert found["flags lost to the first stage of incivility"] <= 0.02
    assert found["flags lost at the tone step"] <= 0.02
