"""`comity bots`, and the files that it reads and writes."""

import csv
import gzip
import io
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from comity.api.accounts import FEATURE_NAMES
from comity.cli import main
from tests.bots.histories import bot_events, event, human_events
from tests.files.manual import example
from tests.loopback import Reply

KIM, NIGHTLY = human_events(), bot_events()


@pytest.fixture
def bots(command, github):
    github.add_user("kim", KIM)
    github.add_user("nightly", NIGHTLY)
    github.add_user("acme", type="Organization")
    return partial(command, main, "bots")


def acted(login, events):
    return [each | {"actor": {"login": login}} for each in events]


def save(name, value):
    Path(name).write_text(json.dumps(value))
    return name


def verdicts(finished):
    return [tuple(line.split()[:2]) for line in finished.out.splitlines()[1:]]


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_installed_command_reads_events_from_a_pipe(github):
    program = Path(sys.executable).with_name("comity")
    done = subprocess.run(
        [program, "bots", "--events", "-", "--format", "jsonl"],
        input=json.dumps(acted("nightly", NIGHTLY)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr, github.requests) == (0, "", [])
    assert json.loads(done.stdout).items() >= {"login": "nightly", "type": "Bot"}.items()


def test_arguments_and_a_list_give_one_table_in_order(bots):
    Path("logins.txt").write_text("nightly\r\n\r\n@acme\r\ngone\r\n", encoding="utf-16")
    done = bots("@kim", "--input-file", "logins.txt")
    lines = [line.split() for line in done.out.splitlines()]
    assert (done.status, done.err, lines[0]) == (0, "", ["contributor", "type", "confidence"])
    assert verdicts(done)[:2] == [("kim", "Human"), ("nightly", "Bot")]
    assert lines[3:] == [["acme", "Organization", "1.000"], ["gone", "Invalid", "-"]]


def test_every_format_carries_the_same_results(bots):
    done = bots("kim", "gone", "--verbose", "--csv", "r.csv", "--json", "r.json", "-f", "jsonl")
    kim, gone = map(json.loads, done.out.splitlines())
    saved, table = json.loads(Path("r.json").read_text()), rows(Path("r.csv").read_text())
    first = {"contributor": "kim", "type": "Human", "confidence": kim["confidence"], "events": 60}
    assert saved == [
        first | kim["features"],
        {"contributor": "gone", "type": gone["type"], "confidence": None},
    ]
    assert table[0] == {name: str(value) for name, value in saved[0].items()}
    assert list(table[0]) == [*first, *FEATURE_NAMES]
    assert rows(bots("kim", "gone", "--features", "--format", "csv").out) == table
    text = bots("kim", "--features").out
    assert "60 events; " in text and f"{kim['features']['DCAT_IQR']:.3f}" in text


def test_a_login_stays_text_in_a_terminal_and_a_spreadsheet(bots):
    done = bots("=1+1", "a\x1b[2Jb", "--csv", "r.csv", "--format", "text")
    assert verdicts(done) == [("=1+1", "Invalid"), (r"a\x1b[2Jb", "Invalid")]
    assert rows(Path("r.csv").read_text())[0]["contributor"] == "'=1+1"


def test_rabbits_limits_reach_the_look_up(bots, github):
    github.add_user("busy", bot_events(300))

    def result(*options):
        return json.loads(bots("busy", "--features", "-f", "jsonl", *options).out)

    assert result("--max-queries", 2)["events"] == 200
    assert result("--min-confidence", 0.1)["events"] == 100
    assert result("--use-login")["score"] != result()["score"]
    assert verdicts(bots("kim", "--min-events", 61)) == [("kim", "Unknown")]


def test_the_key_beats_our_variable_which_beats_rabbits(bots, github, monkeypatch):
    monkeypatch.setenv("GITHUB_API_KEY", "third")
    bots("acme")
    monkeypatch.setenv("COMITY_GITHUB_TOKEN", "second")
    bots("acme")
    bots("acme", "--key", "first")
    sent = [request.headers["authorization"] for request in github.requests]
    assert sent == ["Bearer third", "Bearer second", "Bearer first"]


def test_a_refused_token_is_not_presented_again(bots, github):
    github.interrupt("/users/kim", Reply(401))
    done = bots("kim", "acme", "--key", "made-up")
    assert (done.status, len(github.requests)) == (3, 1)
    assert verdicts(done) == [("kim", "Error"), ("acme", "Error")]
    assert "refused the credentials" in done.err and "made-up" not in done.err


def test_a_rate_limit_is_waited_out_and_announced(bots, github):
    github.interrupt("/users/acme", Reply(429, {}, {"Retry-After": "1"}))
    done = bots("acme")
    assert (done.status, verdicts(done)) == (0, [("acme", "Organization")])
    assert "waiting 1 s" in done.err


@pytest.mark.parametrize("by_flag", [True, False])
def test_without_waiting_the_finished_accounts_are_saved(bots, github, monkeypatch, by_flag):
    monkeypatch.setenv("COMITY_GITHUB_MAX_WAIT_S", "" if by_flag else "60")
    github.interrupt("/users/acme", Reply(429, {}, {"Retry-After": "900"}))
    done = bots("kim", "acme", "nightly", "--json", "r.json", *["--no-wait"] * by_flag)
    saved = json.loads(Path("r.json").read_text())
    assert [row["type"] for row in saved] == ["Human", "Error", "Error"]
    assert saved[1]["error"]["code"] == "github_rate_limited"
    assert done.status == 3 and "no answer for 2 of 3 accounts" in done.err


def test_incremental_files_hold_each_account_before_the_next_is_asked_for(bots, github):
    answer, seen = github.answer, []

    def look_at_the_file(request):
        if request.path == "/users/acme":
            seen.extend(rows(Path("r.csv").read_text()))
        return answer(request)

    github.answer = look_at_the_file
    assert bots("kim", "acme", "--csv", "r.csv", "--incremental").status == 0
    assert [row["contributor"] for row in seen] == ["kim"]
    assert len(rows(Path("r.csv").read_text())) == 2
    assert [path.name for path in Path().iterdir()] == ["r.csv"]


def _lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


MIXED = acted("kim", KIM[:30]) + acted("nightly", NIGHTLY) + acted("Kim", KIM[30:])
ACCOUNTS = [{"login": "kim", "events": KIM}, {"login": "nightly", "events": NIGHTLY, "note": 1}]
EVENT_FILES = {
    "array": json.dumps(MIXED, indent=1).encode("utf-16"),
    "pages": (json.dumps(MIXED[:100]) + json.dumps(MIXED[90:])).encode("utf-8-sig"),
    "slurped pages": json.dumps([MIXED[:100], MIXED[100:]]).encode(),
    "archive": gzip.compress(_lines(MIXED).encode()),
    "accounts": _lines(ACCOUNTS).encode(),
    "request": json.dumps({"accounts": ACCOUNTS}).encode(),
}


@pytest.mark.parametrize("form", EVENT_FILES)
def test_events_in_any_form_give_what_a_look_up_gives(bots, github, form):
    Path("saved").write_bytes(EVENT_FILES[form])
    offline = bots("--events", "saved", "--features")
    assert github.requests == []
    assert offline == bots("kim", "nightly", "--features")


def test_events_without_an_actor_belong_to_the_login_or_the_file(bots):
    files = ["--events", save("nightly.json", NIGHTLY), "--events", save("idle.json", [])]
    assert verdicts(bots(*files)) == [("nightly", "Bot"), ("idle", "Unknown")]
    assert verdicts(bots("other", *files)) == [("other", "Bot")]


@pytest.mark.parametrize(
    ("owners", "gap_hours", "extent"),
    [
        ({"kim": "acme", "lee": "acme"}, 100, "only the repositories of acme"),
        ({"kim": "acme", "lee": "web"}, 10, "less than a week"),
        ({"kim": "acme"}, 1, "less than a day"),
        ({"kim": "acme", "lee": "web"}, 100, None),
        ({"kim": "acme"}, 10, None),
    ],
)
def test_a_narrow_slice_of_activity_is_unknown_with_a_warning(
    bots, caplog, owners, gap_hours, extent
):
    feed = []
    for login, owner in owners.items():
        feed += acted(login, [event("Push", n * gap_hours * 3600, f"{owner}/a") for n in range(8)])
    done = bots("--events", save("feed.json", feed))
    assert done.status == 0
    assert {kind == "Unknown" for _, kind in verdicts(done)} == {bool(extent)}
    assert f"the events cover {extent}" in caplog.text if extent else not caplog.text


def test_the_events_of_two_projects_judge_only_known_bots_and_whole_histories(bots):
    feed = acted("renovate[bot]", NIGHTLY) + acted("kim", KIM)
    for number in range(20):
        repo = ("acme/app", "web/server")[number % 2]
        feed += acted(f"user{number}", [event("Push", n * 400_000, repo) for n in range(8)])
    bot, kim, *others = verdicts(bots("--events", save("feed.json", feed)))
    assert (bot, kim) == (("renovate[bot]", "Bot"), ("kim", "Human"))
    assert [kind for _, kind in others] == ["Unknown"] * 20
    assert verdicts(bots("user3", "--events", "feed.json")) == [("user3", "Unknown")]


def test_the_manual_s_example(bots, github):
    github.add_user("octocat", KIM)
    (arguments,) = example("bots.md")
    assert verdicts(bots(*arguments)) == [("octocat", "Human"), ("dependabot[bot]", "Bot")]
    assert [row["type"] for row in rows(Path("results.csv").read_text())] == ["Human", "Bot"]


def test_logins_pick_from_the_files_and_an_absent_one_is_pointed_out(bots, github, caplog):
    done = bots("NIGHTLY", "acme", "--events", save("all.json", MIXED))
    assert verdicts(done) == [("NIGHTLY", "Bot"), ("acme", "Unknown")]
    assert "no events of acme, only of kim, nightly" in caplog.text
    assert github.requests == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[{"type": "PushEvent", ', "e.json, line 1"),
        (json.dumps([*MIXED[:40], {"type": "PushEvent"}]), "e.json: events[40].created_at"),
        ('{"login": "kim", "events": 3}', "e.json: account 1: events"),
        ('{"accounts": [{"login": "kim", "features": {}}]}', "all 45 features"),
        ('{"accounts": 3}', "accounts: must be a list"),
        ("\n", "e.json is empty"),
    ],
    ids=["cut", "event", "events", "features", "accounts", "empty"],
)
def test_a_bad_events_file_is_named_with_the_place(bots, content, words):
    Path("e.json").write_text(content)
    done = bots("--events", "e.json")
    assert (done.status, done.out) == (2, "") and words in done.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "give logins"),
        ("--input-file absent.txt", "absent.txt"),
        ("--input-file empty.txt", "holds no logins"),
        ("kim --min-events 301", "--min-events"),
        ("kim --min-events 150 --max-queries 1", "at most 100 events"),
        ("kim --min-confidence nan", "--min-confidence"),
        ("kim --csv absent/r.csv", "cannot write"),
        ("kim --csv r --json ./r", "same file"),
        ("--input-file logins.txt --csv logins.txt", "also the input"),
    ],
)
def test_a_mistake_is_reported_before_any_quota_is_spent(bots, github, arguments, words):
    Path("empty.txt").touch()
    Path("logins.txt").write_text("kim\n")
    done = bots(*arguments.split())
    assert (done.status, github.requests) == (2, []) and words in done.err
    assert Path("logins.txt").read_text() == "kim\n"
