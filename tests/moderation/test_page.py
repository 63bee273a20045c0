"""The moderators' page in headless Chromium: signing in, the queue, the keyboard and the views."""

import re

from playwright.sync_api import expect

from tests.browser import watched_page
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.page import MARKUP, cut, hold, open_queue, press, sign_in
from tests.moderation.site import MODERATOR_KEY, ONE_DATABASE, comment
from tests.servers import wait_until

pytestmark = ONE_DATABASE


def test_nothing_shows_without_a_moderators_key(page, site, repository):
    site.deliver(comment(repository))

    sign_in(page, f"{site.service.url}/review", callers.KEY)

    expect(page.get_by_role("status")).to_have_text("This is not a moderator's key.")
    assert "idiot" not in page.content() and repository not in page.content()


def test_the_key_outlives_the_tab_only_on_request(page, site):
    sign_in(page, f"{site.service.url}/review")
    expect(page.locator("#moderator")).to_have_text("lead")
    assert page.context.storage_state()["origins"] == []
    press(page, "Sign out")
    page.get_by_label("Stay signed in").check()
    page.get_by_label("Moderator key").fill(MODERATOR_KEY)
    press(page, "Sign in")

    other = page.context.new_page()
    other.goto(page.url)

    expect(other.locator("#moderator")).to_have_text("lead")
    press(other, "Sign out")
    expect(other.get_by_label("Moderator key")).to_be_visible()
    assert page.context.storage_state()["origins"] == []


def test_markup_stays_text_and_dismissing_clears_the_label(page, site, repository):
    payload = comment(repository, f"🙄 {CALM}\n\n{ABUSIVE}\n\n{MARKUP}", author="rude-author")
    payload["comment"]["html_url"] = "javascript:alert(3)"
    site.deliver(payload)
    (flag,) = site.flags(repository)
    assert site.is_labelled(repository)
    card = open_queue(page, site, repository, 1)

    assert MARKUP in card.inner_text() and "rude-author" not in page.content()
    assert card.locator("img, script, b").count() == 0
    assert card.locator("a").all_inner_texts() == [f"Flag {flag['id']}"]
    assert ABUSIVE in card.locator("mark.uncivil").all_inner_texts()
    assert card.locator(".legend span").all_inner_texts() == ["uncivil sentence", "toxic words"]
    expect(card.locator(".marks")).to_contain_text(f"Severity {flag['severity']:.1f} of 5")
    card.get_by_role("button", name="Dismiss").dblclick()

    expect(page.get_by_text("No open flags here.")).to_be_visible()
    wait_until(lambda: not site.is_labelled(repository))
    press(card, "Undo")
    expect(page.locator("flag-card.open")).to_have_count(1)
    wait_until(lambda: site.is_labelled(repository))


def test_the_keyboard_moves_decides_and_undoes(page, site, repository):
    site.deliver(*(comment(repository, number=number) for number in (1, 2, 3)))
    first, second, third = site.flags(repository)
    cards = open_queue(page, site, repository, 3)
    waiting = page.locator("flag-card.open")
    assert cards.first.get_by_role("link").first.get_attribute("href") == first["source"]["url"]

    for keys, left, place in (("jjd", 2, 2), ("c", 1, 2), ("u", 2, 2), ("kkd", 1, 1)):
        page.keyboard.type(keys)
        expect(waiting).to_have_count(left)
        expect(cards.nth(place)).to_be_focused()
    waiting.get_by_label("toxicity").uncheck()
    page.keyboard.type("c")
    expect(waiting).to_have_count(0)

    assert [flag["id"] for flag in site.flags(repository, "dismissed")] == [
        first["id"],
        second["id"],
    ]
    decisions = site.get(f"/v1/flags/{third['id']}")["decisions"]
    assert [one["decision"] for one in decisions] == ["confirm", "undo", "confirm"]
    assert decisions[-1]["detectors"] == {"incivility": True, "toxicity": False}


def test_a_decision_is_saved_while_the_one_before_is_on_its_way(page, site, repository):
    site.deliver(comment(repository), comment(repository))
    cards = open_queue(page, site, repository, 2)
    held = hold(page, "**/decision")

    page.keyboard.type("jdc")
    expect(cards.last).to_contain_text("Confirmed by lead")
    held[0].continue_()

    expect(cards.first).to_contain_text("Dismissed by lead")
    assert site.flags(repository) == []


def test_undo_after_a_network_cut_reopens_the_same_flag(page, site, repository):
    site.deliver(comment(repository), comment(repository))
    _, second = site.flags(repository)
    cards = open_queue(page, site, repository, 2)
    page.keyboard.type("jdd")
    expect(page.locator("flag-card.dismissed")).to_have_count(2)
    cut(page, "**/decision")

    page.keyboard.type("u")
    expect(cards.last.get_by_role("alert")).to_have_text(
        "Not saved. The service cannot be reached."
    )
    page.keyboard.type("u")

    expect(cards.last).to_contain_text("Reopened by lead")
    assert [flag["id"] for flag in site.flags(repository)] == [second["id"]]


def test_paging_keeps_the_place_and_survives_a_failure(page, site, repository):
    site.deliver(*(comment(repository) for _ in range(5)))
    page.route("**/v1/flags?*", lambda route: route.continue_(url=f"{route.request.url}&limit=2"))
    cards = open_queue(page, site, repository, 2)

    page.keyboard.type("jjj")
    expect(cards.nth(2)).to_be_focused()
    cut(page, "**/v1/flags?*")
    press(page, "Show more")
    expect(page.get_by_role("status")).to_have_text("The service cannot be reached.")
    page.keyboard.type("j")
    expect(cards.nth(3)).to_be_focused()
    press(page, "Show more")

    expect(cards.nth(4)).to_be_focused()
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()
    numbers = page.get_by_role("link", name=re.compile(r"^Flag \d")).all_inner_texts()
    assert numbers == [f"Flag {flag['id']}" for flag in site.flags(repository)]


def test_a_reload_keeps_the_filters(page, site, repository):
    site.deliver(comment(repository), comment(repository))
    site.decide(site.flags(repository)[0], "dismiss")
    chosen = {"Repository": repository, "Reason": "incivility", "Status": "dismissed"}
    sign_in(page, f"{site.service.url}/review")
    for name, value in chosen.items():
        page.locator("#filters").get_by_label(name).select_option(value)

    page.reload()

    expect(page.locator("flag-card")).to_have_text([re.compile("Dismissed by lead")])
    for name, value in chosen.items():
        expect(page.locator("#filters").get_by_label(name)).to_have_value(value)


def test_a_new_flag_and_a_bad_policy_show_without_a_reload(page, site, repository):
    page.clock.install()
    cards = open_queue(page, site, repository, 0)
    expect(page.get_by_text("No open flags here.")).to_be_visible()
    policy = site.policy.read_text()
    try:
        site.policy.write_text(f'{policy}\n[repositories."a/*"]\nhide_from = 9')
        site.deliver(comment(repository))
        page.clock.fast_forward(15_000)

        expect(page.get_by_role("alert")).to_contain_text("give a severity from 0 to 5")
        expect(page.locator("#open-count")).to_have_text(str(site.get("/v1/review")["open_flags"]))
        expect(cards).to_have_count(1)
    finally:
        site.policy.write_text(policy)
    press(page, "Refresh")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_failing_jobs_can_be_told_apart_and_discarded(page, site, repository):
    payloads = [comment(repository, CALM), comment(repository, CALM)]
    site.receiver.down = True
    try:
        site.deliver(*payloads, wait=False)
        wait_until(lambda: len(site.failing()) == 2)
        sign_in(page, f"{site.service.url}/review#failures")

        jobs = page.locator("#failures li")
        expect(jobs).to_have_count(2)
        urls = {payload["comment"]["html_url"] for payload in payloads}
        assert set(jobs.get_by_role("link").all_inner_texts()) == urls
        press(jobs.first, "Discard")
        press(jobs.first, "Discard for good?")
        expect(jobs).to_have_count(1)
    finally:
        site.receiver.down = False
    press(page, "Retry all now")
    site.settle()


def test_every_view_works_at_phone_width(browser, site, repository):
    site.deliver(comment(repository, f"{'x' * 300}\n\n" + f"{CALM}\n\n" * 30 + ABUSIVE))
    url = comment(repository)["comment"]["html_url"]

    with watched_page(browser, viewport={"width": 360, "height": 740}) as page:

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= 360

        def go_to(name):
            page.get_by_role("link", name=name).click()

        card = open_queue(page, site, repository, 1)
        expect(card.locator("mark.toxic").last).to_be_in_viewport()
        assert fits()
        go_to("Report")
        page.get_by_label("Its text").fill(" ")
        page.get_by_label("Its link").fill(url)
        page.get_by_label("Its author").fill("reported-author")
        page.locator("#report-form").get_by_label("incivility").check()
        press(page, "Report")
        expect(page.get_by_role("status")).to_have_text("Paste the comment's text.")
        page.get_by_label("Its text").fill(CALM)
        press(page, "Report")
        expect(page.get_by_role("status")).to_contain_text("Reported")
        expect(card).to_contain_text("reported by a moderator")
        assert fits() and [flag["text"] for flag in site.flags(repository, "confirmed")] == [CALM]
        go_to("Trends")
        expect(page.locator("#weeks")).to_contain_text("100.0")
        expect(page.locator("tr[aria-current]")).to_contain_text("0 of 1")
        assert fits()
        go_to("Failures")
        expect(page.get_by_text("Nothing is failing.")).to_be_visible()
        go_to("Privacy")
        page.get_by_label("Account name").fill("reported-author")
        page.get_by_label("cannot be undone").check()
        press(page, "Erase")
        expect(page.get_by_role("status")).to_contain_text("Flags erased: 1.")
        assert fits()
