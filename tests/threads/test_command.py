"""`comity threads`."""

import csv
import json

import pytest

from comity.cli import main
from comity.detectors.analyzer import Analyzer
from tests.files.exports import PARTIAL_EXPORTS, gitlab_note
from tests.files.manual import example
from tests.threads.samples import CALM, HEATED, INSULT, said


@pytest.fixture
def threads(tmp_path):
    path = tmp_path / "threads.json"
    heated = HEATED | {"title": "=1+1 [red]\x1b[2J"}
    path.write_text(json.dumps({"threads": [CALM, heated]}))
    return path


def test_the_table_leads_with_the_troubled_thread_and_titles_stay_text(command, threads):
    code, out, _ = command(main, threads)
    heated, calm = out.splitlines()[2:]
    assert code == 0
    assert (
        heated.startswith(r"heated =1+1 [red]\x1b[2J") and "1 of 4" in heated and " no " in heated
    )
    assert calm.startswith("calm") and "unlikely" in calm


def test_results_and_report_are_written_before_the_exit_code_says_trouble(command, threads):
    output, report = threads.with_name("out.csv"), threads.with_name("report.html")
    options = ("--output", output, "--report", report, "--fail-on", "not_inclusive")
    assert command(main, threads, *options)[0] == 1
    calm, heated = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    assert (calm["inclusive_label"], heated["inclusive_label"]) == ("inclusive", "not_inclusive")
    assert heated["title"].startswith("'=")
    assert "threads.json" in report.read_text("utf-8")
    assert str(threads.parent) not in report.read_text("utf-8")
    assert command(main, threads, *options, "--bot", "bo")[0] == 0


def test_doubts_about_a_thread_are_shown_in_every_format(command, tmp_path, monkeypatch):
    def warning(analyzer, *arguments, **options):
        answer = analyze(analyzer, *arguments, **options)
        answer["results"][0]["warnings"].append("unsupported_language")
        return answer

    analyze = Analyzer.analyze
    monkeypatch.setattr(Analyzer, "analyze", warning)
    path = tmp_path / "topic.json"
    path.write_text(PARTIAL_EXPORTS["Discourse's first page"])
    assert "warning: partial_thread, unsupported_language in 1 of 2" in command(main, path)[1]
    assert "partial_thread unsupported_language" in command(main, path, "--format", "csv")[1]
    assert json.loads(command(main, path, "--format", "jsonl")[1])["warnings"] == [
        "partly_unsupported_language",
        "partial_thread",
    ]


def test_a_thread_too_large_for_the_service_does_not_cost_the_others(command, tmp_path, service):
    path = tmp_path / "threads.jsonl"
    large = said(*[("ana", "Hi.")] * 1001, id="large")
    path.write_text("\n".join(map(json.dumps, [CALM, large, HEATED])))
    code, out, errors = command(main, path, "--url", service.url, "--format", "jsonl")
    results = [json.loads(line) for line in out.splitlines()]
    assert [(r["id"], r["inclusive"]["label"]) for r in results] == [
        ("calm", "inclusive"),
        ("heated", "not_inclusive"),
    ]
    assert code == 3
    assert "thread large is left out" in errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--threshold", "escalation=2"), "from 0 to 1"),
        (("--threshold", "rude=0.5"), "has no 'rude'"),
        (("--fail-on", "toxic"), "--fail-on has no 'toxic'; choose from flagged"),
        (("--output", "{input}.xlsx"), "cannot be written"),
        (("--output", "{input}.out", "--report", "{input}.out"), "different places"),
        (("--report", "{input}"), "is also the input"),
        (("--report", "{input}.d/report.html"), "cannot write"),
    ],
)
def test_a_bad_option_is_named_and_the_input_survives(command, threads, options, cause):
    before = threads.read_bytes()
    code, _, errors = command(main, threads, *(o.format(input=threads) for o in options))
    assert (code, threads.read_bytes()) == (2, before)
    assert cause in errors


def test_the_manual_s_example_reads_a_title(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "issues.json").write_text(json.dumps([CALM, CALM | {"id": "7", "title": INSULT}]))
    (arguments,) = example("reports.md")
    code, out, _ = command(main, *arguments, "--fail-on", "flagged")
    assert code == 1 and out.splitlines()[2].startswith("7 You are")
    assert "the title is flagged" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (said(("ana", "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę.")), 2),
        (said(("ana", "```\nretry()\n```")), 0),
        (said(("ci[bot]", "The build failed.")), 0),
        (None, 2),
    ],
    ids=["language", "code", "bots", "empty"],
)
def test_what_was_not_read_is_never_called_constructive(command, tmp_path, content, code):
    path, report = tmp_path / "in.json", tmp_path / "report.html"
    path.write_text(json.dumps(content) if content else "")
    ended, out, _ = command(main, path, "--report", report, "--fail-on", "not_constructive")
    assert ended == code and "not assessed" in out and "yes" not in out
    assert "nothing was assessed" in report.read_text("utf-8")
    for row in csv.DictReader(command(main, path, "--format", "csv")[1].splitlines()):
        assert (row["assessed"], row["constructive_label"]) == ("false", "not assessed")


def test_a_report_with_private_posts_is_asked_for_and_kept_private(command, tmp_path):
    path, report = tmp_path / "in.json", tmp_path / "report.html"
    path.write_text(json.dumps([gitlab_note(2, "bo", INSULT, internal=True)]))
    command(main, path, "--report", report)
    assert "garbage" not in report.read_text("utf-8")
    command(main, path, "--report", report, "--include-private")
    assert "garbage" in report.read_text("utf-8") and report.stat().st_mode & 0o777 == 0o600
