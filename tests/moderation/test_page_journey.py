"""From `comity github setup` to undo, in Chromium, with two moderators and GitHub's stand-in."""

from playwright.sync_api import expect

from tests.browser import watched_page
from tests.github.setting_up import setup_command
from tests.github.stand_in import BOT, GitHubStandIn
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.page import buttons, press, sign_in
from tests.servers import running_service

SECOND_KEY = "key-of-the-second-moderator"


def set_up(page, github, data_folder):
    """Register and install the App, and add a second key. Gives the port and the first key."""
    with setup_command(github, data_folder) as setup:
        page.goto(setup.link)
        press(page, "Continue on GitHub")
        press(page, "Create GitHub App")
        press(page, "Install")
        expect(page.get_by_role("heading")).to_have_text("Installed")
        key = setup.finish()
    settings = data_folder / "comity" / "settings.env"
    settings.write_text(settings.read_text().replace(key, f"{key},second:{SECOND_KEY}"))
    return setup.port, key


def test_two_moderators_go_from_setup_to_undo(page, browser, tmp_path):
    with GitHubStandIn() as github, watched_page(browser) as second:
        github.repository("acme/rocket")
        port, key = set_up(page, github, tmp_path)
        env = {"XDG_DATA_HOME": tmp_path, "COMITY_GITHUB_API_URL": github.url, "COMITY_PORT": port}
        with running_service(env) as service:
            thread = github.open("acme/rocket", "PullRequest", CALM, title="Add a cache")
            post = github.comment(thread, ABUSIVE, role="MEMBER")

            sign_in(page, f"{service.url}/review", key)
            card = page.locator("flag-card")
            expect(card).to_contain_text("by a member")
            address = card.get_by_role("link", name="Flag 1").evaluate("link => link.href")
            sign_in(second, address, SECOND_KEY)
            same = second.locator("flag-card")
            expect(same.locator(".context")).to_contain_text("Add a cache")
            expect(same.locator(".context .highlighted")).to_have_text([CALM])
            assert github.writes == []

            for action in ("Hide", "Reply: reminder", "Lock the thread"):
                press(card, action)
            expect(card.locator(".history .done")).to_have_count(3)
            (reply,) = thread.posts[1:]
            assert (post.hidden, thread.locked, reply.author) == ("abuse", True, BOT)
            assert "idiot" not in reply.body

            press(same, "Dismiss")
            expect(same.get_by_role("alert")).to_contain_text("Lead confirmed this flag")
            expect(same.locator(".history .done")).to_have_count(3)
            expect(buttons(same)).to_have_text(["Undo"])
            assert post.hidden == "abuse"

            press(same, "Undo")
            expect(same.locator(".history .undone")).to_have_count(3)
            assert (post.hidden, thread.locked, thread.posts) == (None, False, [post])

            page.keyboard.type("u")
            expect(card.get_by_role("alert")).to_contain_text("Second reopened this flag")
            expect(card.locator(".history")).to_contain_text("Reopened by second")
