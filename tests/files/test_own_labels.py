import pytest

from comity.errors import BadInput
from comity_training.data.own import load_own
from comity_training.data.rows import Row
from tests.files.reading import save


def labelled(folder, *labels, **options):
    lines = [f"comment {number};{label}" for number, label in enumerate(labels)]
    path = save(folder, "\n".join(["Text;Label", *lines]))
    return [row.label for row in load_own(path, **options)]


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1", "0"),
        ("1.0", "0,0"),
        ("1E+00", "0E+00"),
        ("TRUE", "false"),
        (" Yes", "N"),
        ("toxic", "Not Toxic"),
        ("toxic", "non-toxic"),
        ("uncivil", "civil"),
        ("tone_bearing", "technical"),
    ],
)
def test_usual_spellings_of_labels_need_no_option(tmp_path, yes, no):
    assert labelled(tmp_path, no, yes, no) == [0, 1, 0]


def test_json_lines_give_rows_keyed_by_group_or_else_by_text(tmp_path):
    content = (
        '{"body": "Go  Away", "is_toxic": true, "thread_id": 7}\n'
        '{"body": "NA", "is_toxic": false, "thread_id": null}\n'
    )
    assert load_own(save(tmp_path, content, "a.jsonl")) == [
        Row("own", "7", "Go  Away", 1, thread="own:7"),
        Row("own", "na", "NA", 0),
    ]


def test_columns_can_be_named(tmp_path):
    path = save(tmp_path, "Our labels\n\nSaid,Verdict,PR\nno way,rude,12\n", encoding="utf-16")
    options = {"text_column": "said", "label_column": "verdict", "group_column": "pr"}
    assert load_own(path, positive="Rude", **options) == [
        Row("own", "12", "no way", 1, thread="own:12")
    ]


def test_other_labels_are_split_by_positive(tmp_path, caplog):
    labels = ("Mocking", "None", "insult", "praise")
    assert labelled(tmp_path, *labels, positive="mocking, insult") == [1, 0, 1, 0]
    assert "count as no: 'praise', 'None'" in caplog.text
    assert labelled(tmp_path, "civil", "uncivil", "other", positive="civil") == [1, 0, 0]


@pytest.mark.parametrize(
    ("labels", "positive", "named"),
    [
        (("1", "0", "2"), None, "line 4: the label '2'.*--positive"),
        (("1", "-1"), None, "line 3: the label '-1'"),
        (("1", "0.5"), None, "line 3: the label '0.5'"),
        (("1", "", "0"), None, "line 3: its 'Label' is empty"),
        (("toxic", "uncivil"), None, "line 3: 'uncivil' is a label of incivility"),
        (("hostile", "fine", "hostlie"), "hostile", "line 4: it is unclear"),
        (("hostile", "fine", "?"), "hostile", "line 4: it is unclear"),
        (("hostile", "fine"), "rude", "no row has the label 'rude'"),
        (("1", "0;extra"), None, "line 3: it has 3 cells"),
    ],
)
def test_an_unclear_label_is_refused_by_its_row(tmp_path, labels, positive, named):
    with pytest.raises(BadInput, match=named):
        labelled(tmp_path, *labels, positive=positive)


def test_twins_count_once_and_contradictions_not_at_all(tmp_path, caplog):
    content = "text,label\nLGTM,0\nlgtm ,0\nmeh,1\nMeh,0\n,1\nidiot,1\n"
    assert [row.text for row in load_own(save(tmp_path, content))] == ["LGTM", "idiot"]
    assert "earlier text were left out: line 3" in caplog.text
    assert "both ways were left out: line 4, line 5" in caplog.text
    assert "without a text were left out: line 6" in caplog.text


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("text,score\na,1\n", "--label-column from 'score'"),
        ("text,toxic,uncivil\na,1,0\n", "--label-column from 'toxic', 'uncivil'"),
        ("body,message,label\na,b,1\n", "--text-column from 'body', 'message'"),
        ("text,label\n", "no labelled texts"),
    ],
)
def test_unclear_columns_name_the_option_and_the_candidates(tmp_path, content, named):
    with pytest.raises(BadInput, match=named):
        load_own(save(tmp_path, content))
