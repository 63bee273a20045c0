"""`comity analyze`, on the bundled models."""

import csv
import functools
import io
import json
import os
import signal
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest

from comity import cli
from comity.detectors import analyzer
from tests.files.manual import example
from tests.files.reading import save
from tests.files.running import run_main
from tests.servers import free_port, wait_until

KIND, RUDE = "Thanks, this looks good to me.", "You are a worthless fucking idiot."
POLISH = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę."
TABLE = f'id,text\n007,"{KIND}"\n008,{RUDE}\n009,\n'
COMMAND = (sys.executable, "-m", "comity", "analyze")
_loaded_once = functools.cache(analyzer.Analyzer)


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("COMITY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COMITY_THREADS", "1")


@pytest.fixture
def analyze(monkeypatch, capsys):
    monkeypatch.setattr(analyzer, "Analyzer", _loaded_once)

    def analyze(*args, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return run_main(cli.main, ["analyze", *args], capsys)

    return analyze


def toxicity(lines):
    return [line["toxicity"]["label"] if "error" not in line else None for line in lines]


def test_texts_are_shown_in_a_table_as_plain_text(analyze):
    run = analyze(KIND, f"[red]\x1b[2J{RUDE}", "")
    header, kind, rude, _, warning = run.out.splitlines()
    assert header.split() == ["#", "flagged", "severity", "tone", "incivility", "toxicity", "text"]
    assert " not_toxic " in kind and kind.endswith(KIND)
    assert " toxic " in rude and rude.endswith(f"[red]\\x1b[2J{RUDE}")
    assert (run.status, warning.strip(), run.err) == (0, "warning: no_prose", "")


def test_an_unsupported_language_never_passes_ci_unless_stated_to_be_english(analyze, tmp_path):
    table = "language,text\nRust,Nie rozumiem dlaczego ta funkcja zwraca pustą listę\n"
    asked = ("--input", save(tmp_path, table), "--fail-on", "toxic", "--thresholds", "toxicity=0")
    run = analyze(*asked, "--format", "jsonl")
    assert run.status == 2 and "1 in an unsupported language, not read" in run.err
    assert (run.lines[0]["language"], run.lines[0]["detected_language"]) == ("Rust", "pl")
    run = analyze(*asked, "--format", "csv", "--language", "en")
    header, row = (line.split(",") for line in run.out.splitlines())
    assert (run.status, header[-1], row[-1]) == (1, "detected_language", "en")


def test_json_lines_hold_each_row_and_its_result_in_order(analyze, tmp_path):
    run = analyze("--input", save(tmp_path, TABLE), "--format", "jsonl")
    expected = _loaded_once(None, device="auto", threads=1, multilingual=True).analyze(
        [KIND, RUDE, ""]
    )
    rows = [{"id": "007", "text": KIND}, {"id": "008", "text": RUDE}, {"id": "009", "text": ""}]
    assert run.lines == [
        {**row, **result, "models": expected["models"]}
        for row, result in zip(rows, expected["results"], strict=True)
    ]
    assert run.err.startswith("3 scored: ") and ", 1 toxic" in run.err


def test_csv_keeps_every_column_and_holds_no_formula(analyze, tmp_path):
    rows = [
        {"user": {"login": "@ann"}, "body": "=1+1", "toxicity_label": "mine"},
        {"body": RUDE, "=late": -5},
    ]
    run = analyze("-i", save(tmp_path, json.dumps(rows), "a.json"), "-o", tmp_path / "out.csv")
    first, second = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (run.status, run.out) == (0, "")
    assert list(first.items())[:3] == [
        ("user.login", "'@ann"),
        ("body", "'=1+1"),
        ("input_toxicity_label", "mine"),
    ]
    assert (second["'=late"], second["toxicity_label"]) == ("-5", "toxic")
    assert float(second["toxicity_score"]) > float(first["toxicity_score"])


def test_rows_keep_their_order_across_batches(analyze, tmp_path):
    texts = [RUDE if number in (255, 256, 599) else "" for number in range(600)]
    path = save(tmp_path, json.dumps([{"n": n, "text": t} for n, t in enumerate(texts)]), "a.json")
    lines = analyze("-i", path, "--format", "jsonl", "--detectors", "toxicity").lines
    assert [line["n"] for line in lines] == list(range(600))
    assert [line["n"] for line in lines if line["toxicity"]["label"] == "toxic"] == [255, 256, 599]


def test_standard_input_is_a_comment_a_line_or_one_document(analyze):
    piped = f"> {RUDE}\n\n{KIND}\n".encode("utf-16")
    assert len(analyze("--format", "jsonl", stdin=piped).lines) == 2
    whole = analyze("-i", "-", "--input-format", "document", "--format", "jsonl", stdin=piped)
    assert toxicity(whole.lines) == ["not_toxic"]


@pytest.mark.parametrize(
    ("args", "status"),
    [
        ((KIND, RUDE), 0),
        ((KIND, "--fail-on", "toxic,uncivil"), 0),
        ((KIND, RUDE, "--fail-on", "toxic"), 1),
        ((RUDE, "--fail-on", "Toxicity", "--detectors", "tone"), 1),
        ((KIND, "--fail-on", "toxic", "--threshold", "toxicity=0"), 1),
    ],
)
def test_fail_on_decides_the_exit_code(analyze, args, status):
    assert analyze(*args).status == status


def test_a_flag_beats_the_environment(analyze, monkeypatch, tmp_path):
    monkeypatch.setenv("COMITY_THRESHOLDS", "toxicity=0,escalation=0.7")
    assert analyze(KIND, "--fail-on", "toxic").status == 1
    assert analyze(KIND, "--fail-on", "toxic", "--thresholds", "toxicity=0.99").status == 0
    monkeypatch.setenv("COMITY_URL", f"http://127.0.0.1:{free_port()}")
    assert analyze(KIND).status == 3
    assert "holds no model" in analyze(KIND, "--models", tmp_path).err


def test_an_unreadable_row_keeps_its_place_and_never_passes_ci(analyze, tmp_path):
    path = save(tmp_path, f'id,text\n1,well, actually\n2,"{KIND}"\n')
    run = analyze("-i", path, "--format", "jsonl", "--fail-on", "toxic")
    assert (run.status, toxicity(run.lines)) == (2, [None, "not_toxic"])
    assert run.lines[0]["error"]["code"] == "unreadable_row"
    assert "line 2: it has 3 cells" in run.err and "1 not scored" in run.err


def test_a_service_scores_a_file_and_a_text_too_long_costs_only_itself(analyze, tmp_path, service):
    path = save(tmp_path, f"{KIND}\n{'x' * 262_145}\n{RUDE}\n", "a.txt")
    run = analyze("-i", path, "--format", "jsonl", "--url", service.url)
    assert (run.status, toxicity(run.lines)) == (2, ["not_toxic", None, "toxic"])
    assert "line 2: its text has 262,145 bytes" in run.err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "give a text"),
        (("a", "-i", "in.csv"), "not both"),
        (("-i", "absent.csv"), "cannot read absent.csv"),
        (("-i", "in.csv", "--column", "body"), "no column 'body'"),
        (("-i", "in.csv", "-o", "in.csv"), "is also the input"),
        (("-i", "in.csv", "--encoding", "klingon"), "not a known text encoding"),
        (("a", "-o", "out.xlsx"), ".xlsx files cannot be written"),
        (("a", "--format", "xml"), "choose from table, jsonl, csv"),
        (("a", "--fail-on", "rude"), "--fail-on has no 'rude'"),
        (("a", "--fail-on", ""), "--fail-on is empty"),
        (("a", "--thresholds", "toxicity=70"), "from 0 to 1"),
        (("a", "--thresholds", "0.7"), "write it as toxicity=0.7"),
        (("a", "--device", "tpu"), "choose 'auto'"),
        (("a", "--url", ""), "--url is empty"),
    ],
)
def test_bad_input_is_named_and_no_file_is_touched(analyze, tmp_path, monkeypatch, args, cause):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path, TABLE, "in.csv")
    run = analyze(*args)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], TABLE)


@pytest.mark.parametrize("form", ["table", "jsonl"])
def test_a_closed_pipe_is_not_taken_for_a_flagged_text(form):
    reader, writer = os.pipe()
    os.close(reader)
    args = [*COMMAND, KIND, "--detectors", "tone", "--no-multilingual", "--format", form]
    done = subprocess.run(args, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError, "error: out of memory"), (KeyError, "Traceback")]
)
def test_an_unexpected_error_is_not_taken_for_a_flagged_text(analyze, monkeypatch, error, words):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(analyzer, "Analyzer", fail)
    run = analyze(KIND)
    assert run.status == 3 and run.err.startswith(words)


def test_rows_are_not_held_in_memory(analyze, tmp_path):
    path = save(tmp_path, "note,text\n" + f"{'x' * 5000},\n" * 2000)
    analyze("")
    tracemalloc.start()
    try:
        run = analyze("-i", path, "-o", tmp_path / "out.jsonl", "--detectors", "tone")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert run.err.startswith("2,000 scored")
    assert peak < path.stat().st_size / 2


def test_a_terminal_shows_progress_and_a_cancelled_run_spares_the_earlier_file(tmp_path):
    pty = pytest.importorskip("pty")
    path = save(tmp_path, "".join(f"Comment number {n}\n" for n in range(20_000)), "a.txt")
    output = save(tmp_path, "earlier", "out.csv")
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def shows_progress():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 1 << 16))
        return b"/20000" in shown or process.poll() is not None

    args = [*COMMAND, "-i", path, "-o", output, "--detectors", "toxicity", "--no-multilingual"]
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(args, stderr=terminal, env=env) as process:
        try:
            wait_until(shows_progress)
        finally:
            process.terminate()
    os.close(terminal)
    os.close(screen)
    assert b"/20000" in shown
    assert process.returncode == 128 + signal.SIGTERM
    assert (set(tmp_path.iterdir()), output.read_text()) == ({path, output}, "earlier")


def test_the_manual_s_example(analyze, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, TABLE)
    shown, saved = (analyze(*arguments) for arguments in example("files.md"))
    assert [line.split()[1] for line in shown.out.splitlines()] == ["flagged", "no", "yes"]
    kind, rude, empty = csv.DictReader(Path("scored.csv").read_text("utf-8-sig").splitlines())
    assert (saved.status, kind["flagged"], rude["flagged"]) == (1, "false", "true")
    assert float(rude["severity"]) >= 3 > float(kind["severity"])
    assert (empty["assessed"], empty["toxicity_label"]) == ("false", "not assessed")


def test_a_title_counts_for_its_row_and_offsets_stay_in_the_body(analyze, tmp_path):
    issues = [{"title": RUDE, "body": None}, {"title": RUDE, "body": KIND}]
    issues += [{"title": "The build fails on Windows", "body": body} for body in (RUDE, POLISH)]
    path = save(tmp_path, json.dumps(issues), "a.json")
    run = analyze("-i", path, "--format", "jsonl", "--fail-on", "toxic")
    alone, above, below, unread = run.lines
    assert (run.status, toxicity([alone, above, below])) == (1, ["toxic"] * 3)
    assert alone["assessed"] and alone["flagged"] and not unread["assessed"]
    assert above["title_result"]["toxicity"]["spans"] == below["toxicity"]["spans"] != []
    assert above["toxicity"]["spans"] == []


@pytest.mark.parametrize(
    ("content", "status"),
    [(" \n", 2), ('[{"text": "a", "confidential": true}]', 2), ("[]", 0), ('["`code`"]', 0)],
)
def test_a_file_that_gave_nothing_to_read_passes_only_if_it_has_no_prose(
    analyze, tmp_path, content, status
):
    assert analyze("-i", save(tmp_path, content, "a.json"), "--fail-on", "flagged").status == status


def test_the_table_shows_the_worst_sentence_and_what_was_not_assessed(analyze):
    _, long, unread, _ = analyze(f"{KIND} " * 10 + RUDE, POLISH).out.splitlines()
    assert long.endswith(f"…{RUDE}")
    assert "not assessed" in unread and "civil" not in unread
