import pytest

from comity.errors import BadInput
from comity.offline.files import read_logins
from tests.files.reading import save

LOGINS = ["ann", "NA", "renovate[bot]"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "ann\nNA\nrenovate[bot]"),
        ("a.txt", "ann \r\n\r\nNA\xa0\r\nrenovate[bot]\r\n".encode("utf-16")),
        ("a.txt", "# the team\n@ann  # lead\nhttps://github.com/NA/\n- renovate[bot]\n"),
        ("a.txt", "\x1b[1;32mann\x1b[0m\nNA\nrenovate[bot]"),
        ("a.csv", "login,commits\nann,1\nNA,2\nrenovate[bot],1200\nTotal,1203\n"),
        ("a.txt", "ann, NA, renovate[bot]\n"),
        ("a.txt", "Accounts to check\n\nann\nNA\nrenovate[bot]\n"),
        ("a.csv", '\ufeffLogin\n"ann",\nNA,\nrenovate[bot],\n'),
        ("a.csv", "Our team\nName;User Name\nAnn A;ann\nNo One;\nN A;NA\nR;renovate[bot]\n"),
        ("a.json", '["ann", "NA"]["renovate[bot]"]'),
        ("a.json", '[{"login": "ann"}, {"login": "NA"}, {"login": "renovate[bot]"}]'),
    ],
)
def test_a_login_list_reads_the_same_however_it_was_written(tmp_path, name, content):
    assert read_logins(save(tmp_path, content, name)) == LOGINS


def test_a_bad_login_is_passed_on_with_the_rest(tmp_path):
    assert read_logins(save(tmp_path, "ann\nnot one!\nuser\n", "a.txt")) == [
        "ann",
        "not one!",
        "user",
    ]


def test_columns_without_a_header_are_refused(tmp_path):
    with pytest.raises(BadInput, match="line 1: it has several columns"):
        read_logins(save(tmp_path, "ann,core\nbob,docs\n"))
