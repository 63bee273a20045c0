"""What the tests of the moderators' page share."""

from playwright.sync_api import expect

from tests.moderation.site import MODERATOR_KEY
from tests.servers import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)
MARKUP = '<img src="x" onerror="alert(1)"> <script>alert(2)</script> <b>bold</b>'


def sign_in(page, url, key=MODERATOR_KEY):
    page.goto(url)
    page.get_by_label("Moderator key").fill(key)
    page.keyboard.press("Enter")


def open_queue(page, site, repository, count):
    """Show the repository's open flags, and give their cards."""
    sign_in(page, f"{site.service.url}/review?repository={repository}")
    cards = page.locator("flag-card")
    expect(cards).to_have_count(count)
    return cards


def open_card(page, site, flag):
    sign_in(page, f"{site.service.url}/review#flag/{flag['id']}")
    card = page.locator("flag-card")
    expect(card).to_be_focused()
    return card


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def buttons(card):
    return card.locator(".buttons button")


def hold(page, pattern):
    """Keep the page's next request for `pattern` waiting. The list then holds its route."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    return held


def cut(page, pattern):
    """Make the page's next request for `pattern` fail as if the network were down."""
    page.route(pattern, lambda route: route.abort(), times=1)
