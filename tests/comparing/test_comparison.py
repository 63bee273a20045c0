"""The rules of a comparison, on readings that are made up to show each of them."""

from dataclasses import replace

import numpy as np
import pytest

from comity_training.comparing import output
from comity_training.comparing.comparison import compare
from comity_training.comparing.readings import Readings, suite_cases
from comity_training.comparing.texts import Text

CASES = suite_cases("toxicity")
LABELS = np.arange(200) % 4 == 0
TEXTS = [Text(f"text {row}", int(label), str(row)) for row, label in enumerate(LABELS)]


def readings(flags=LABELS, suite=None):
    flags = np.array(flags, bool)
    suite = [positive for _, positive, _ in CASES] if suite is None else suite
    return Readings(
        "version", 0.5, 0.2 + 0.6 * flags, flags, flags | True, np.array(suite, bool), 100.0
    )


def wrong_at(rows):
    return readings(LABELS ^ np.isin(np.arange(len(LABELS)), rows))


def missing(kind, count):
    rows = [row for row, case in enumerate(CASES) if case[:2] == (kind, True)][:count]
    return readings(suite=[case[1] and row not in rows for row, case in enumerate(CASES)])


def measures(comparison):
    return {one.measure: one for one in comparison.differences}


def test_a_model_does_not_differ_from_itself_however_poor_it_is():
    found = compare("toxicity", TEXTS, wrong_at(range(60)), wrong_at(range(60)))
    assert {tuple(one.change) for one in found.differences} == {(0, 0, 0)}
    assert not found.faults and not found.changes and not found.lost_abuse


def test_pairing_shows_a_loss_that_is_small_beside_each_models_own_interval():
    old, new = wrong_at(range(60)), wrong_at(range(68))
    found = compare("toxicity", TEXTS, old, new)
    accuracy = measures(found)["Accuracy"]
    assert (accuracy.old, accuracy.new) == (0.7, 0.66)
    assert accuracy.change.low < -0.04 < accuracy.change.high < 0
    assert "Accuracy fell" in found.faults
    assert [change.text for change in found.changes] == [f"text {row}" for row in range(60, 68)]
    assert not compare("toxicity", TEXTS, new, old).faults


def test_one_row_or_one_thread_is_not_a_clear_loss():
    assert not compare("toxicity", TEXTS, readings(), wrong_at([0])).faults
    threads = [text._replace(group=str(row // 10)) for row, text in enumerate(TEXTS)]
    assert not compare("toxicity", threads, readings(), wrong_at(range(10))).faults
    assert compare("toxicity", TEXTS, readings(), wrong_at(range(10))).faults


def test_a_file_of_false_flags_alone_is_judged_by_accuracy():
    texts = [text._replace(label=0) for text in TEXTS]
    found = compare("toxicity", texts, readings(np.zeros(200)), readings())
    assert list(measures(found)) == ["Accuracy", "False flags per 100", "Flags per 100"]
    assert measures(found)["False flags per 100"][1:3] == (0, 25)
    assert found.faults == ["Accuracy fell"]


@pytest.mark.parametrize(
    ("lost", "warned", "worse"), [(2, False, False), (3, True, False), (8, True, True)]
)
def test_a_lost_kind_of_abuse_is_named_even_if_the_files_rows_improve(lost, warned, worse):
    assert sum(case[:2] == ("threat", True) for case in CASES) == 40
    found = compare("toxicity", TEXTS, wrong_at(range(60)), missing("threat", lost))
    assert any("40 threat cases" in line for line in output.warnings(found)) is warned
    assert found.faults == ["it finds less threat"] * worse


def test_a_model_that_flags_everything_is_worse_and_no_standard():
    everything = readings(suite=[True] * len(CASES))
    assert "behaviour suite" in compare("toxicity", TEXTS, readings(), everything).faults[0]
    assert not compare("toxicity", TEXTS, everything, missing("threat", 8)).faults


def test_a_row_that_only_the_old_model_read_is_a_change_and_not_called_clean():
    unread = np.arange(len(LABELS)) < 2
    new = replace(readings(LABELS & ~unread), assessed=~unread)
    found = compare("toxicity", TEXTS, readings(), new)
    assert [(change.old_label, change.new_label) for change in found.changes] == [
        ("toxic", "not assessed"),
        ("not_toxic", "not assessed"),
    ]
    assert (found.not_assessed, measures(found)["Recall"].new) == (0, 0.98)


def test_a_users_text_stays_text_in_the_terminal_and_on_the_page(page, tmp_path):
    hostile = "<script>alert(1)</script> | <img src=//example.invalid/x>\n\x1b[2J"
    texts = [TEXTS[0]._replace(text=hostile), *TEXTS[1:]]
    found = compare("toxicity", texts, missing("threat", 8), wrong_at([0]))
    assert r"</script> \| <img src=//example.invalid/x> \x1b[2J |" in output.as_text(found)

    (tmp_path / "page.html").write_text(output.as_page(found), "utf-8")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "page.html").as_uri())
    assert hostile[:40] in page.locator("table.texts").inner_text()
    assert page.locator("figure > svg").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
