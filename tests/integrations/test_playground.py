"""The playground in headless Chromium, against the running service."""

import httpx
import pytest
from playwright.sync_api import expect

from comity.api.bodies import error_body
from comity.errors import Unauthenticated
from comity.serving.keys import KeyRing
from tests.integrations.callers import ABUSIVE, CALM, KEY, analyze
from tests.servers import wait_until
from tests.service.samples import POLISH

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script><b>bold</b> &amp;'
THREAT = "I will find you and kill you, you worthless piece of shit."
PHONE = {"width": 360, "height": 640}
ROWS = [("ana", "First."), ("ben", "Second."), ("cy", "Third.")]

expect.set_options(timeout=120_000)


def submit_comment(page, text):
    page.get_by_label("Comment").fill(text)
    page.get_by_role("button", name="Analyze").click()
    return settled(page)


def settled(page):
    result = page.locator(".view:visible .result")
    expect(result).to_have_attribute("aria-busy", "false")
    return result


def write_rows(page, rows):
    page.get_by_role("link", name="Conversation").click()
    for index, (name, text) in enumerate(rows):
        if index == page.locator("#drafts li").count():
            page.get_by_role("button", name="Add a message").click()
        page.get_by_label("Name").nth(index).fill(name)
        page.get_by_label("Message", exact=True).nth(index).fill(text)


def rows_on(page):
    values = page.locator("#drafts :is(input, textarea)").evaluate_all("e => e.map(f => f.value)")
    return list(zip(values[::2], values[1::2], strict=True))


def assess(page, rows):
    write_rows(page, rows)
    page.get_by_role("button", name="Assess").click()
    return settled(page)


def undo(page):
    page.get_by_role("button", name="Undo").click()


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


def marked(page, text, sentences=(), spans=(), **verdicts):
    """The markup of `text` for an analysis with these sentences and toxic spans."""
    sentences = [{"start": a, "end": b, "label": label, "score": 1} for a, b, label in sentences]
    analysis = {
        "incivility": {"sentences": sentences},
        "toxicity": {"spans": [{"start": start, "end": end} for start, end in spans]},
        **verdicts,
    }
    return page.evaluate(
        """async ([text, analysis]) => {
          const { highlighted } = await import("./playground/highlight.js");
          return highlighted(text, analysis).innerHTML;
        }""",
        [text, analysis],
    )


def test_a_span_across_the_end_of_a_sentence_loses_no_text(playground):
    html = marked(playground, "🙂ab cd ef", [(1, 6, "uncivil")], [(4, 8)])

    assert html == (
        '🙂<mark class="uncivil" title="uncivil, 1.00">ab <mark class="toxic">cd</mark></mark>'
        '<mark class="toxic"> e</mark>f'
    )


def test_inline_code_is_marked_only_when_it_is_the_rude_word(playground):
    assert marked(playground, "a 🙄 damn ``x`y()`` fool", spans=[(2, 23)]) == (
        'a <mark class="toxic">🙄 damn</mark> ``x`y()`` <mark class="toxic">fool</mark>'
    )
    assert marked(playground, "you `fool`", spans=[(4, 10)]) == (
        'you <mark class="toxic">`fool`</mark>'
    )


def test_a_detector_that_names_no_sentence_marks_all_the_prose(playground):
    text, sentences = "> q\nab", [(4, 6, "civil")]

    assert marked(playground, text, sentences, discrimination={"label": "discriminatory"}) == (
        '&gt; q\n<mark class="whole" title="discriminatory">ab</mark>'
    )
    assert "mark" not in marked(
        playground, text, sentences, discrimination={"label": "not_discriminatory"}
    )


def test_one_verdict_comes_before_the_scores(playground, service):
    outcome = playground.locator(".view:visible .result > :first-child")

    submit_comment(playground, ABUSIVE)
    severity = analyze(service, ABUSIVE, ["incivility", "toxicity"])["severity"]
    expect(outcome).to_contain_text(f"Flagged for a moderatorSeverity {severity:.1f} of 5")

    assert submit_comment(playground, CALM).locator("mark, .legend span").count() == 0
    expect(outcome).to_contain_text("Not flagged")

    for unread in (POLISH, "```\nx = 1\n```"):
        assert submit_comment(playground, unread).locator(".card").count() == 0
        expect(outcome).to_have_text("Not assessed")


def test_quoted_abuse_is_shown_but_not_held_against_the_author(playground):
    result = submit_comment(playground, f"> {ABUSIVE}\n\n{CALM}")

    expect(result.locator(".outcome")).to_contain_text("Not flagged")
    assert "A quotation or a code block holds abuse" in result.locator(".warning").text_content()
    assert result.locator("mark").all_text_contents() == [ABUSIVE]
    expect(result.locator(".legend")).to_have_text("abuse in a quotation or code")


def test_the_worst_message_comes_first_and_in_view_on_a_phone(playground):
    playground.set_viewport_size(PHONE)
    long = f"{CALM}\n\n" * 25 + THREAT + f"\n\n{CALM}" * 10

    result = assess(playground, [("ana", CALM), ("", ""), ("ben", CALM), ("cy", long)])

    expect(result.locator(".worst")).to_have_text(f"Worst is message 4: {THREAT}")
    expect(result.locator(".worst")).to_be_in_viewport(ratio=1)
    assert result.locator(".number").all_text_contents() == ["1", "3", "4"]
    assert result.locator("li:has(.flag) bdi").all_text_contents() == ["cy"]
    assert playground.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_reload_keeps_the_comment_and_the_conversation(playground):
    playground.get_by_label("Comment").fill(CALM)
    write_rows(playground, ROWS)

    playground.reload()

    expect(playground.locator("#drafts li")).to_have_count(3)
    assert rows_on(playground) == ROWS
    expect(playground.locator("#text")).to_have_value(CALM)


def test_undo_goes_back_past_an_edited_example_and_redo_returns_to_it(playground):
    write_rows(playground, ROWS)
    playground.get_by_role("button", name="Remove").first.click()
    playground.get_by_role("button", name="Calm").click()
    playground.get_by_label("Name").first.fill("edited")
    edited = rows_on(playground)

    undo(playground)
    expect(playground.get_by_label("Message", exact=True).first).to_be_focused()
    undo(playground)

    assert rows_on(playground) == ROWS
    assert playground.locator("#drafts .number").all_text_contents() == ["1", "2", "3"]
    playground.get_by_role("button", name="Redo").click()
    assert rows_on(playground) == edited


def test_undo_and_assess_are_both_within_reach_on_a_phone(playground):
    playground.set_viewport_size(PHONE)
    write_rows(playground, ROWS * 3)

    playground.get_by_role("button", name="Remove").first.click()

    buttons = [playground.get_by_role("button", name=name) for name in ("Undo", "Assess")]
    for button in buttons:
        expect(button).to_be_in_viewport(ratio=1)
        assert button.evaluate(
            """button => {
              const { x, y, width, height } = button.getBoundingClientRect();
              return document.elementFromPoint(x + width / 2, y + height / 2) === button;
            }"""
        )


def test_the_page_links_to_that_of_the_api(playground):
    playground.get_by_role("link", name="Try the API").click()

    expect(playground.locator(".opblock-post").first).to_be_visible()


def test_warnings_and_errors_are_explained(playground):
    assert "no prose" in submit_comment(playground, "").locator(".warning").text_content()

    result = submit_comment(playground, "é" * 131_073)

    expect(playground.get_by_role("alert")).to_contain_text("the limit is 262,144")
    assert playground.get_by_role("alert").text_content().startswith("The comment has")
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


def test_a_closed_service_says_how_to_open_it_and_asks_for_no_key(page, service):
    ring = KeyRing([])
    ring.closed_because = "it takes webhooks"
    with pytest.raises(Unauthenticated) as refusal:
        ring.check(None)
    page.route("**/v1/*", lambda route: route.fulfill(status=401, body=error_body(refusal.value)))
    page.goto(service.url + "/playground")

    submit_comment(page, CALM)

    expect(page.get_by_role("alert")).to_contain_text("COMITY_API_KEYS or --no-auth")
    expect(page.get_by_label("API key")).to_be_hidden()


def test_a_conversation_shows_who_said_what_and_where_it_went_wrong(page, guarded):
    messages = [(MARKUP, f"{CALM} {MARKUP}"), ("ci[bot]", ABUSIVE), ("b", f"🙄 {ABUSIVE}")]
    page.goto(guarded.url + "/playground")
    page.get_by_label("API key").fill(KEY)

    result = assess(page, messages)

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


def test_tab_leads_from_a_name_to_its_message(playground):
    playground.get_by_role("link", name="Conversation").click()
    playground.get_by_label("Name").first.focus()

    playground.keyboard.type("ana")
    playground.keyboard.press("Tab")
    playground.keyboard.type("a b")

    assert rows_on(playground) == [("ana", "a b"), ("", "")]


def test_a_double_click_removes_one_row_and_undoing_keeps_later_typing(playground):
    write_rows(playground, ROWS)

    playground.get_by_role("button", name="Remove").first.dblclick()
    assert rows_on(playground) == ROWS[1:]
    playground.get_by_label("Name").last.fill("dee")
    undo(playground)

    assert rows_on(playground) == [*ROWS[:2], ("dee", "Third.")]
    expect(playground.get_by_role("button", name="Undo")).to_be_hidden()


def test_what_examples_replaced_can_be_brought_back(playground):
    playground.get_by_label("Comment").fill(CALM)
    playground.get_by_role("button", name="Blunt").click()
    undo(playground)
    expect(playground.get_by_label("Comment")).to_have_value(CALM)

    write_rows(playground, ROWS)
    for example in ("Heated", "Calm"):
        playground.get_by_role("button", name=example).click()
    assert rows_on(playground) != ROWS
    undo(playground)
    assert rows_on(playground) == ROWS


def test_a_blank_first_row_never_swaps_the_roles_silently(playground):
    result = assess(playground, [("ana", ""), ("ben", CALM), ("ana", "Done.")])
    assert result.locator(".role").all_text_contents() == ["reviewer", "author"]

    result = assess(playground, [("", "")])
    assert result.locator(".role").all_text_contents() == ["author", "reviewer"]
    expect(result.locator(".warning")).to_contain_text("message 2 counts as the author")


def test_work_in_progress_and_stale_answers_are_marked(playground):
    held = []
    playground.route("**/v1/analyze", lambda route: held.append(route), times=1)
    status, comment = playground.get_by_role("status"), playground.get_by_label("Comment")
    comment.fill(CALM)
    playground.get_by_role("button", name="Analyze").click()
    expect(status).to_have_text("Working…")
    comment.fill(ABUSIVE)
    wait_until(lambda: playground.evaluate("true") and held)[0].continue_()
    expect(status).to_contain_text("Out of date")
    comment.fill(CALM)
    expect(status).to_have_text("")

    assess(playground, ROWS)
    playground.get_by_role("button", name="Remove").last.click()
    expect(status).to_contain_text("Out of date")


def test_the_blamed_sentence_of_a_long_text_is_in_sight(playground):
    long = f"{CALM}\n\n" * 25 + ABUSIVE + f"\n\n{CALM}" * 10

    expect(submit_comment(playground, long).locator("mark.toxic").first).to_be_in_viewport()
    expect(assess(playground, [("ana", long)]).locator("mark.toxic").first).to_be_in_viewport()


def test_a_conversation_says_what_it_cannot_judge(playground):
    alert = playground.get_by_role("alert")
    assert assess(playground, []).text_content() == ""
    expect(alert).to_have_text("Write at least one message first.")
    assert assess(playground, [("ci[bot]", CALM)]).locator(".card").count() == 0
    expect(playground.locator(".outcome")).to_have_text("Not assessed")

    result = assess(playground, [("ana", CALM), ("ben", POLISH)])
    expect(result.locator(".reviewer .warning")).to_contain_text("language")
    expect(result.locator(".reviewer .tag")).to_have_text("not assessed")
    assert result.locator(".author .warning").count() == 0

    assess(playground, [("ana", ""), ("ben", "é" * 131_073)])
    assert alert.text_content().startswith("Message 2 has 262,146 bytes")
