"""The playground in headless Chromium, against the running service."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.integrations.callers import ABUSIVE, CALM, KEY, analyze

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script><b>bold</b> &amp;'

expect.set_options(timeout=120_000)


def submit_comment(page, text):
    page.get_by_label("Comment").fill(text)
    page.get_by_role("button", name="Analyze").click()
    return settled(page)


def settled(page):
    result = page.locator(".view:visible .result")
    expect(result).to_have_attribute("aria-busy", "false")
    return result


@pytest.fixture
def playground(page, service):
    page.goto(service.url + "/playground")
    return page


@pytest.mark.parametrize("path", ["/", "/playground/"])
def test_other_spellings_of_the_address_lead_to_the_page(service, path):
    response = httpx.get(service.url + path, follow_redirects=True, timeout=120)

    assert (response.status_code, response.url.path) == (200, "/playground")
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_highlights_are_right_after_emoji_and_markup_stays_text(playground, service):
    text = f"Thanks 🎉👩‍💻 for the patch. {MARKUP}\n\n🙄🙄 {ABUSIVE}\n\n{CALM}"
    analysis = analyze(service, text, ["incivility", "toxicity"])
    sentences = [s for s in analysis["incivility"]["sentences"] if s["label"] == "uncivil"]

    result = submit_comment(playground, text)

    uncivil = result.locator("mark.uncivil").all_text_contents()
    toxic = "".join(result.locator("mark.toxic").all_text_contents())
    assert uncivil == [text[s["start"] : s["end"]] for s in sentences]
    assert toxic == "".join(text[s["start"] : s["end"]] for s in analysis["toxicity"]["spans"])
    assert any(ABUSIVE in sentence for sentence in uncivil) and "fucking" in toxic
    assert result.locator(".highlighted").text_content() == text
    assert result.locator("img, script, b").count() == 0
    assert result.locator("#score-toxicity strong").text_content() == "toxic"
    shown = float(result.locator("#score-toxicity data").text_content())
    assert shown == pytest.approx(analysis["toxicity"]["score"], abs=0.02)


def test_a_span_across_the_end_of_a_sentence_loses_no_text(playground):
    html = playground.evaluate(
        """async () => {
          const { highlighted } = await import("./playground/highlight.js");
          return highlighted("🙂ab cd ef", {
            incivility: { sentences: [{ start: 1, end: 6, label: "uncivil", score: 1 }] },
            toxicity: { spans: [{ start: 4, end: 8 }] },
          }).innerHTML;
        }"""
    )

    assert html == (
        '🙂<mark class="uncivil" title="uncivil, 1.00">ab <mark class="toxic">cd</mark></mark>'
        '<mark class="toxic"> e</mark>f'
    )


def test_warnings_and_errors_are_explained(playground):
    assert "no prose" in submit_comment(playground, "").locator(".warning").text_content()

    result = submit_comment(playground, "é" * 131_073)

    expect(playground.get_by_role("alert")).to_contain_text("the limit is 262,144")
    assert result.text_content() == ""


def test_a_key_is_asked_for_only_where_one_is_needed(playground, guarded):
    submit_comment(playground, CALM)
    expect(playground.get_by_label("API key")).to_be_hidden()

    playground.goto(guarded.url + "/playground")
    submit_comment(playground, ABUSIVE)
    expect(playground.get_by_role("alert")).to_contain_text("needs an API key")
    key = playground.get_by_label("API key")
    key.fill("wrong")
    key.press("Enter")
    expect(playground.get_by_role("alert")).to_contain_text("refused")
    key.fill(KEY)
    key.press("Enter")

    expect(playground.locator("#score-toxicity strong")).to_have_text("toxic")
    expect(playground.get_by_role("alert")).to_be_hidden()
    assert playground.context.storage_state() == {"cookies": [], "origins": []}


def test_a_conversation_shows_who_said_what_and_where_it_went_wrong(page, guarded):
    messages = [(MARKUP, f"{CALM} {MARKUP}"), ("ci[bot]", ABUSIVE), ("b", f"🙄 {ABUSIVE}")]
    page.goto(guarded.url + "/playground")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("link", name="Conversation").click()
    page.get_by_role("button", name="Add a message").click()
    for index, (name, text) in enumerate(messages):
        page.get_by_label("Name").nth(index).fill(name)
        page.get_by_label("Message", exact=True).nth(index).fill(text)

    page.get_by_role("button", name="Assess").click()

    result = settled(page)
    assert result.locator(".role").all_text_contents() == ["author", "bot, not counted", "reviewer"]
    assert result.locator("bdi").all_text_contents() == [name for name, _ in messages]
    assert result.locator(".highlighted").all_text_contents() == [text for _, text in messages]
    assert result.locator("img, script, b, .bot mark").count() == 0
    assert result.locator(".reviewer mark.uncivil").text_content().endswith(ABUSIVE)
    assert "constructive\u00a0−" in result.locator(".reviewer .note").text_content()
    assert result.locator("#score-constructive strong").text_content() == "not constructive"

    assert result.get_by_role("row", name="toxic").locator("td").all_text_contents() == ["0", "1"]
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.get_by_role("button", name="Remove").last.click()
    page.get_by_role("button", name="Assess").click()
    expect(result.locator("#score-constructive strong")).to_have_text("constructive")
