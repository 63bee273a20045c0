"""The HTML report. Playwright cannot share a module with `asyncio.run`."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.offline.threads.attention import Assessed
from comity.offline.threads.report.excerpts import excerpt
from comity.offline.threads.report.page import render_report
from comity.offline.threads.report.trend import trend_of
from comity.offline.threads.sources.discussion import Discussion
from tests.threads.samples import CALM, INSULT, OPENING, analysis, said

MARKUP = "<img src=x onerror=alert(1)></blockquote><script>alert(2)</script>"


def discussion(thread, url=""):
    links = [url] * len(thread["messages"])
    return Discussion.model_validate({**thread, "url": url, "links": links, "judgements": {}})


def show(page, tmp_path, threads, analyze=None):
    path = tmp_path / "report.html"
    path.write_text(render_report(threads, {"threads": "threads-1"}, [MARKUP], analyze), "utf-8")
    page.goto(path.as_uri())


def test_the_report_ranks_threads_marks_sentences_and_keeps_markup_as_text(
    page, tmp_path, assess, analyzer
):
    heated = said(
        ("first-login", OPENING, "2026-01-05"),
        ("second-login", f"🎉 {INSULT} {MARKUP}", "2026-01-07"),
        id="heated",
        heading=f"{MARKUP}\ud83d",
    )
    threads = [
        discussion(CALM, "https://forge.example/1"),
        discussion(heated, "javascript:alert(3)"),
    ]
    show(page, tmp_path, list(map(Assessed, threads, assess(CALM, heated))), analyzer.analyze)

    (card,) = page.locator("article").all()
    assert MARKUP in card.locator("h3").inner_text()
    assert card.locator("blockquote").inner_text() == f"🎉 {INSULT} {MARKUP}"
    assert "fucking idiot" in "".join(card.locator("mark").all_inner_texts())
    assert card.locator(".lane").nth(1).locator(".flagged").count() == 1
    assert page.locator("img, script").count() == 0
    assert [a.get_attribute("href") for a in page.locator("a").all()] == ["https://forge.example/1"]
    assert "-login" not in page.content()
    heights = [bar.bounding_box()["height"] for bar in page.locator(".shares i").all()]
    assert heights[:2] == [0, 0] and heights[2] > 100
    assert page.locator("#all td:first-child").all_inner_texts()[1] == "Thread calm"
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_flagged_message_needs_attention_whatever_its_thread_s_labels(
    page, tmp_path, assess, analyzer
):
    text = f"> {OPENING}\n\n{INSULT}\n```\nretry()\n```"
    thread = said(("ana", OPENING), ("bo", text), id="long")
    (result,) = assess(thread)
    for name in ("constructive", "inclusive"):
        result[name] |= {"label": name, "score": 0.6}
    result["escalation"]["label"] = "unlikely"
    result["messages"][1]["analysis"]["warnings"].append("unsupported_language")
    partial = discussion(thread | {"partial": True})
    show(page, tmp_path, [Assessed(partial, result)], analyzer.analyze)

    (card,) = page.locator("article").all()
    assert card.locator(".unread").all_inner_texts() == [f"> {OPENING}", "```\nretry()\n```"]
    quotation, own = card.locator(".unread").first, card.locator("mark").first
    assert own.bounding_box()["y"] > quotation.bounding_box()["y"] + 15
    score = card.locator(".verdicts > div").first.inner_text()
    assert score.split() == ["Constructive", "score", "0.60", "Constructive"]
    for part in ("header", "article", ".quote", "#all"):
        assert "unsupported language" in page.locator(part).inner_text().lower()
    assert "only part of this thread" in card.inner_text()
    page.set_viewport_size({"width": 360, "height": 700})
    boxes = [cell.bounding_box() for cell in page.locator("#all td.number").all()]
    assert len(boxes) == 6 and all(box["x"] + box["width"] <= 360 for box in boxes)


def test_a_report_on_nothing_says_so(page, tmp_path):
    show(page, tmp_path, [])
    assert "no trend" in page.locator("#trend").inner_text()
    assert "None" in page.locator("#attention").inner_text()


@given(st.text("ab 🎉\n", min_size=1, max_size=400), st.data())
def test_an_excerpt_marks_exactly_the_span(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    found = analysis()
    found["toxicity"]["spans"] = [{"start": start, "end": end}]
    runs = excerpt(text, found, None)
    assert [run.text for run in runs if run.mark == "words"] == [text[start:end]]
    assert "".join(run.text for run in runs if run.mark != "gap") in text


def test_a_flag_without_offsets_is_traced_to_its_sentence(analyzer):
    sexist = "Women are too stupid to write code."
    text = f"> {sexist}\n\n{f'{OPENING} ' * 20}{sexist} {OPENING}"
    runs = excerpt(text, analysis(discriminatory=0.9), analyzer.analyze)
    assert [run.text for run in runs if run.mark == "sentence"] == [sexist]
    assert runs[0].mark == "gap"


def test_an_unflagged_message_is_quoted_from_its_own_prose():
    runs = excerpt(f"> {INSULT}\n\n{OPENING}", analysis(), None)
    assert "".join(run.text for run in runs).split() == ["…", *OPENING.split()]


@pytest.mark.parametrize(
    ("days", "unit", "first", "periods"),
    [
        (0, "hour", "7 Jan 00:00", 1),
        (10, "day", "7 Jan 2026", 11),
        (70, "week", "5 Jan 2026", 11),
        (365, "month", "Jan 2026", 13),
        (1826, "quarter", "Q1 2026", 21),
        (500_000, "year", "2026", 2),
    ],
)
def test_the_trend_uses_the_shortest_unit_that_fits(days, unit, first, periods):
    start = datetime(2026, 1, 7, tzinfo=UTC)
    trend = trend_of([(start + timedelta(days), True), (start, False)])
    assert (trend.unit, trend.periods[0].label, len(trend.periods)) == (unit, first, periods)
    assert sum(period.messages for period in trend.periods) == 2
    assert trend.periods[-1].flagged == 1


def test_the_worst_thread_message_and_sentence_come_first_and_in_view(page, tmp_path, assess):
    """The severities are set here, so that only the report's own ranking is tested."""
    worst = "I will find you and kill you, you fucking idiot."
    review = f"> {OPENING}\n\n{INSULT}\n\n" * 12 + worst
    threads = [
        said(*[("bo", INSULT)] * 5, id="many"),
        said(*[("bo", INSULT)] * 5, *[("ana", OPENING)] * 9, ("bo", review), id="grave"),
    ]
    many, grave = assess(*threads)
    for post in (*many["messages"], *grave["messages"][:5]):
        post["analysis"]["severity"] = 3.5
    grave["messages"][-1]["analysis"]["severity"] = grave["severity"] = 4.9

    def analyze(texts, _):
        grades = (4.9 if "kill" in text else 3.5 for text in texts)
        return {"results": [{"flagged": True, "severity": grade} for grade in grades]}

    show(page, tmp_path, list(map(Assessed, map(discussion, threads), (many, grave))), analyze)
    card = page.locator("article").first
    assert "grave" in card.locator("h3").inner_text() and "severity 4.9" in card.inner_text()
    quote = card.locator("blockquote").first
    assert quote.inner_text().lstrip(" …").startswith(worst)
    assert quote.evaluate("quote => quote.scrollHeight <= quote.clientHeight")


def test_a_title_is_not_drawn_as_a_message(assess, analyzer):
    thread = {"id": "bare", "title": INSULT, "heading": INSULT, "messages": []}
    (result,) = assess(thread)
    report = render_report([Assessed(discussion(thread), result)], {}, [], analyzer.analyze)
    assert "the title is flagged" in report
    assert 'title="Message' not in report
    assert report.count("0 of 0 flagged") == 2
