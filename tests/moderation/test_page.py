"""The moderators' page, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.browser import watched_page
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.site import MODERATOR_KEY, comment, edited
from tests.servers import PATIENCE_S, wait_until

expect.set_options(timeout=PATIENCE_S * 1000)
MARKUP = '<img src="x" onerror="alert(1)"> <script>alert(2)</script> <b>bold</b>'


def sign_in(page, site, key=MODERATOR_KEY):
    page.goto(f"{site.service.url}/review")
    page.get_by_label("Moderator key").fill(key)
    page.keyboard.press("Enter")


@pytest.fixture
def open_queue(site, repository):
    """A function that shows the repository's flags in a page, and gives their cards."""

    def show(page, count):
        sign_in(page, site)
        page.get_by_label("Repository").select_option(repository)
        page.get_by_label("Repository").blur()
        cards = page.locator("#flags > li")
        expect(cards.filter(has_text=repository)).to_have_count(count)
        expect(cards).to_have_count(count)
        return cards

    return show


def test_nothing_shows_without_a_moderators_key(page, site, repository):
    site.deliver(comment(repository))

    sign_in(page, site, callers.KEY)

    expect(page.get_by_role("status")).to_have_text("This is not a moderator's key.")
    assert "idiot" not in page.content() and repository not in page.content()


def test_markup_stays_text_and_dismissing_clears_the_label(page, site, repository, open_queue):
    payload = comment(repository, f"🙄 {CALM}\n\n{ABUSIVE}\n\n{MARKUP}", author="rude-author")
    payload["comment"]["html_url"] = "javascript:alert(3)"
    site.deliver(payload)
    assert site.is_labelled(repository)
    card = open_queue(page, 1)

    assert MARKUP in card.inner_text() and "rude-author" not in page.content()
    assert card.locator("img, script, b, a").count() == 0
    assert ABUSIVE in card.locator("mark.uncivil").all_inner_texts()
    card.get_by_role("button", name="Dismiss").click()

    expect(page.get_by_text("No flags here.")).to_be_visible()
    wait_until(lambda: not site.is_labelled(repository))
    page.get_by_role("button", name="Undo").click()
    expect(card).to_have_count(1)
    wait_until(lambda: site.is_labelled(repository))


def test_the_keyboard_moves_decides_and_undoes(page, site, repository, open_queue):
    site.deliver(*(comment(repository, number=number) for number in (1, 2, 3)))
    first, second, third = site.flags(repository)
    cards = open_queue(page, 3)
    assert cards.first.get_by_role("link").get_attribute("href") == first["source"]["url"]

    for keys, left in (("jjd", 2), ("c", 1), ("u", 2), ("kd", 1)):
        page.keyboard.type(keys)
        expect(cards).to_have_count(left)
    cards.get_by_label("toxicity").uncheck()
    page.keyboard.type("c")
    expect(cards).to_have_count(0)

    assert [flag["id"] for flag in site.flags(repository, "dismissed")] == [
        first["id"],
        second["id"],
    ]
    decisions = site.get(f"/v1/flags/{third['id']}")["decisions"]
    assert [one["decision"] for one in decisions] == ["confirm", "undo", "confirm"]
    assert decisions[-1]["detectors"] == {"incivility": True, "toxicity": False}


def test_a_post_that_was_edited_meanwhile_is_shown_again(page, site, repository, open_queue):
    payload = comment(repository)
    site.deliver(payload)
    card = open_queue(page, 1)
    site.deliver(edited(payload, f"{ABUSIVE} And worse."))

    card.get_by_role("button", name="Dismiss").click()

    expect(page.get_by_role("status")).to_contain_text("The post was edited")
    assert "And worse." in card.inner_text() and site.flags(repository)


def test_every_view_works_at_phone_width(browser, site, repository, open_queue):
    site.deliver(comment(repository, f"{'x' * 300}\n\n" + f"{CALM}\n\n" * 30 + ABUSIVE))
    url = comment(repository)["comment"]["html_url"]

    with watched_page(browser, viewport={"width": 360, "height": 740}) as page:

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= 360

        def go_to(name):
            page.get_by_role("link", name=name).click()

        card = open_queue(page, 1)
        expect(card.locator("mark.toxic").last).to_be_in_viewport()
        assert fits()
        go_to("Report")
        page.get_by_label("Its text").fill(CALM)
        page.get_by_label("Its link").fill(url)
        page.get_by_label("Its author").fill("reported-author")
        page.locator("#report-form").get_by_label("incivility").check()
        page.get_by_role("button", name="Report").click()
        expect(page.get_by_role("status")).to_contain_text("Reported")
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
        page.get_by_role("button", name="Erase").click()
        expect(page.get_by_role("status")).to_contain_text("Flags erased: 1.")
        assert fits()
