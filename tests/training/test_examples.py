"""What each row of the table teaches, and what an epoch draws."""

import random

import numpy as np

from comity_training.data.rows import Row
from comity_training.data.table import Label, Mark, table_of
from comity_training.encoder.examples import GRADE_HEADS, Example, examples_of
from comity_training.encoder.sampling import Level, draw_epoch
from comity_training.encoder.students import corrected

TEXT = "The build passes. You are a clown. See the log."
CALM, RUDE, LAST = "The build passes.", "You are a clown.", "See the log."


def taught(*rows):
    labels = [Label(TEXT, "set", "key", "train", "people", *row) for row in rows]
    return {one.sentences: one.targets for one in examples_of(labels) if one.targets}


def test_a_no_holds_for_each_sentence_and_a_yes_only_for_the_highest():
    assert taught(("sgid", 0), ("ehsani", 1)) == {
        **{(sentence,): {"sgid": 0} for sentence in (CALM, RUDE, LAST)},
        (CALM, RUDE, LAST): {"ehsani": 1},
    }


def test_a_mark_gives_its_sentence_the_label_and_clears_the_others():
    found = taught(("grade", 3, "mocking", (Mark(18, 34, 3, "mocking"),)))
    assert [found[RUDE,][head] for head in GRADE_HEADS] == [1, 1, 1, 0, 0]
    assert (found[RUDE,]["kind_mocking"], found[RUDE,]["kind_threat"]) == (1, 0)
    assert found[CALM,] == found[LAST,] == dict.fromkeys(GRADE_HEADS, 0)


def test_marked_words_follow_their_text_into_prepared_sentences():
    text = "Fine.\n\nSee   `x()`  **this**   awful hack."
    mark = Mark(text.index("awful"), text.index(" hack"))
    plain, marked = examples_of(
        [Label(text, "set", "k", "train", "people", "toxicr", 1, "", (mark,))]
    )
    assert [marked.sentences[0][start:end] for start, end in marked.toxic_spans] == ["awful"]
    assert plain.toxic_spans == ()


def test_a_row_of_a_public_set_teaches_its_own_scheme_and_no_other():
    rows = {"toxicr": [Row("toxicr", "b", "What a mess of a patch.", 1)]}
    (example,) = examples_of(row for row in table_of(rows) if row.source == "toxicr")
    assert example.targets == {"toxicr": 1}


def test_written_comments_stay_under_a_fifth_of_the_abuse_that_an_epoch_draws():
    sizes = {("written", 3): 5000, ("real", 3): 1000, ("real", 0): 10_000}
    examples = [
        Example(source, (str(number),), {"level": level})
        for (source, level), size in sizes.items()
        for number in range(size)
    ]
    drawn = draw_epoch(examples, lambda one: Level(one.targets["level"]), 20, random.Random(0))
    counts = {key: sum((one.source, one.targets["level"]) == key for one in drawn) for key in sizes}
    assert counts == {("written", 3): 234, ("real", 3): 1000, ("real", 0): 2000}


def test_a_label_corrects_the_teachers_only_where_they_are_less_sure():
    texts = ["missed", "neighbour", "false flag", "plain", "unlabelled"]
    examples = [
        Example("set", ("neighbour", "missed"), {"sgid": 1}),
        *(Example("set", (text,), {"sgid": 0}) for text in ("false flag", "plain")),
    ]
    answers = {"sgid": np.array([-0.5, -2, 2.5, -6, 1])}
    assert corrected(answers, texts, examples, 0.5)["sgid"].tolist() == [1.5, -2, -0.5, -6, 1]
