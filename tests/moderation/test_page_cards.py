"""One flag's card in headless Chromium: what it shows, and acting from it."""

import re

from playwright.sync_api import expect
from sqlalchemy import null, update

from comity.moderation.store.schema import flags
from tests.integrations.callers import ABUSIVE, CALM
from tests.loopback import Reply
from tests.moderation.page import MARKUP, buttons, hold, open_card, open_queue, press
from tests.moderation.site import ONE_DATABASE, comment, deleted, edited
from tests.servers import wait_until

pytestmark = ONE_DATABASE


def deliver(site, post):
    site.deliver(post.payload(), event=post.event)
    return next(f for f in site.flags(post.repository.name) if f["source"]["id"] == post.id)


def actions(card):
    return card.locator(".history li[class]")


def test_a_card_offers_only_what_github_allows_for_its_post(page, site, repository):
    thread = site.github.open(repository, body=ABUSIVE)
    opening, reply = deliver(site, thread), deliver(site, site.github.comment(thread, ABUSIVE))

    card = open_card(page, site, opening)

    expect(buttons(card)).to_have_text(["Dismiss", "Confirm", "Reply: reminder", "Lock the thread"])
    page.goto(f"{site.service.url}/review#flag/{reply['id']}")
    expect(buttons(card).nth(2)).to_have_text("Hide")
    card.get_by_text("More").click()
    expect(card.get_by_text(reply["replies"]["reminder"])).to_be_visible()


def test_the_posts_before_are_fetched_when_asked_for_and_stay_text(page, site, repository):
    thread = site.github.open(repository, body=MARKUP, title=MARKUP, author="opener")
    site.github.comment(thread, CALM, author="rude-author")
    post = site.github.comment(thread, ABUSIVE, author="rude-author", role="FIRST_TIME_CONTRIBUTOR")
    site.github.comment(thread, "This came afterwards.")
    deliver(site, post)
    site.github.requests.clear()
    card = open_queue(page, site, repository, 1)
    expect(card.locator(".marks")).to_contain_text("by someone new here")
    assert site.github.requests == []
    site.github.down = True
    try:
        page.keyboard.type("jb")
        expect(card.locator(".context .warning")).to_contain_text("GitHub")
    finally:
        site.github.down = False

    page.keyboard.type("bb")

    expect(card.locator(".context .highlighted")).to_have_text([MARKUP, CALM])
    expect(card.locator(".context .title")).to_have_text(MARKUP)
    expect(card.locator(".context bdi")).to_have_text(["opener", "The same author"])
    assert card.locator("img, script, b").count() == 0 and "rude-author" not in page.content()


def test_a_failed_action_gives_its_reason_and_can_be_tried_again(page, site, repository):
    post = site.github.comment(site.github.open(repository), ABUSIVE)
    card = open_card(page, site, deliver(site, post))
    site.github.interrupt("minimizeComment", Reply(403, {"message": f"Not allowed {MARKUP}"}))
    held = hold(page, re.compile(r"/v1/flags/\d+\?"))

    press(card, "Hide")

    expect(actions(card)).to_have_text("Hide: pending")
    wait_until(lambda: page.evaluate("true") and held)[0].continue_()
    expect(actions(card)).to_contain_text("Hide: failed")
    expect(actions(card)).to_contain_text("Not allowed")
    assert post.hidden is None and card.locator("img, script").count() == 0
    page.keyboard.type("h")
    expect(actions(card)).to_have_text("Hide: done")
    assert post.hidden == "abuse"


def test_two_quick_clicks_on_one_card_both_act_and_spam_is_the_reason(page, site, repository):
    post = site.github.comment(site.github.open(repository), ABUSIVE)
    card = open_card(page, site, deliver(site, post))
    held = hold(page, "**/decision")

    card.get_by_label("spam").check()
    press(card, "Hide")
    press(card, "Lock the thread")
    held[0].continue_()

    expect(actions(card)).to_have_text(["Hide: done", "Lock the thread: done"])
    expect(buttons(card)).to_have_text(["Undo", "Reply: reminder"])
    expect(card.locator(".choices")).to_contain_text("spam")
    assert (post.hidden, post.thread.locked) == ("spam", True)


def test_a_post_that_was_edited_meanwhile_is_shown_again(page, site, repository):
    payload = comment(repository)
    site.deliver(payload)
    card = open_queue(page, site, repository, 1)
    site.deliver(edited(payload, f"{ABUSIVE} And worse."))

    press(card, "Dismiss")

    expect(page.get_by_role("status")).to_contain_text("The post was edited")
    assert "And worse." in card.inner_text() and site.flags(repository)


def test_a_post_that_was_edited_clean_shows_both_versions(page, site, repository):
    payload = comment(repository)
    site.deliver(payload)
    site.decide(site.flags(repository)[0], "confirm", detectors=["incivility"])
    site.deliver(edited(payload, CALM))

    card = open_queue(page, site, repository, 1)

    expect(card.locator(".post .highlighted")).to_have_text([ABUSIVE, CALM])
    expect(card.locator(".marks")).to_contain_text("edited since")
    expect(card.locator(".history")).to_contain_text("before the post was edited")
    expect(card.get_by_label("incivility")).to_be_checked()
    expect(card.get_by_label("toxicity")).not_to_be_checked()


def test_quoted_abuse_is_marked_as_such_and_can_be_confirmed(page, site, repository):
    site.deliver(comment(repository, f"> {ABUSIVE}\n\n{CALM}"))

    card = open_queue(page, site, repository, 1)

    expect(card.locator(".marks .tag")).to_have_text(["quoted abuse"])
    expect(card.locator("mark")).to_have_text([ABUSIVE])
    press(card, "Confirm")
    expect(card.locator(".history")).to_contain_text("Confirmed by lead")


def test_a_flag_without_its_text_cannot_be_decided(page, site, repository):
    payload = comment(repository)
    site.deliver(payload, comment(repository))
    kept, gone = site.flags(repository)
    site.deliver(deleted(payload))
    with site.database.writing() as connection:
        connection.execute(update(flags).where(flags.c.id == kept["id"]).values(texts=null()))

    card = open_card(page, site, kept)

    expect(card).to_contain_text("The text has been erased.")
    assert buttons(card).count() == card.locator("input").count() == 0
    page.goto(f"{site.service.url}/review#flag/{gone['id']}")
    expect(card).to_contain_text("The post was deleted.")
    assert buttons(card).count() == 0


def test_one_flag_can_be_erased_from_its_card(page, site, repository):
    site.deliver(comment(repository), comment(repository))
    first, second = site.flags(repository)
    card = open_card(page, site, first)

    card.get_by_text("More").click()
    press(card, "Erase this flag")
    assert len(site.flags(repository)) == 2
    press(card, "Erase this flag for good?")

    expect(card).to_have_text(f"Flag {first['id']} has been erased.")
    assert site.flags(repository) == [second]
    page.reload()
    expect(page.get_by_role("status")).to_have_text(f"There is no flag {first['id']}.")
