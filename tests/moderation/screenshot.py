"""Draws docs/images/review.png: `python -m tests.moderation.screenshot [FOLDER]`.

With a folder, it also draws every view there, at desktop and at phone width.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from comity.moderation.store.database import Database
from tests.browser import headless_chromium, save_picture, watched_page
from tests.integrations.callers import CALM
from tests.moderation.page import press, sign_in
from tests.moderation.site import LabellingGitHub, Receiver, Site, comment, environment
from tests.servers import running_service

REPOSITORY = "acme/rocket"
OPENING = "This adds a cache in front of the resolver, which halves the start-up time."
WAITING = [
    "This breaks the build on Windows. You are an incompetent fool.\n\nPlease revert it.",
    "Did you even read the docs? Stop wasting everyone's time with this garbage.",
]
DECIDED = {"Shut up, you moron.": "confirm", "This stupid patch is useless trash.": "dismiss"}
VIEWS = ("queue", "trends", "report", "failures", "privacy")


def fill(site):
    for number, text in enumerate([*WAITING, *DECIDED], 41):
        thread = site.github.open(
            REPOSITORY, "PullRequest", OPENING, number=number, title="Cache DNS", author="newcomer"
        )
        post = site.github.comment(thread, text, role="MEMBER" if number % 2 else "FIRST_TIMER")
        site.deliver(post.payload(), event=post.event)
    site.deliver(*(comment(REPOSITORY, CALM) for _ in range(20)))
    for flag in site.flags(REPOSITORY):
        if flag["text"] in DECIDED:
            site.decide(flag, DECIDED[flag["text"]])


def draw_picture(site, chromium):
    with watched_page(chromium, viewport={"width": 960, "height": 560}) as page:
        sign_in(page, f"{site.service.url}/review")
        first, second = page.locator("flag-card").first, page.locator("flag-card").nth(1)
        press(first, "Hide")
        first.locator(".history .done").wait_for()
        second.get_by_text("What came before").click()
        second.locator("blockquote").wait_for()
        save_picture(page, "review.png")


def draw_views(site, chromium, folder):
    for width in (960, 375):
        with watched_page(chromium, viewport={"width": width, "height": 700}) as page:
            sign_in(page, f"{site.service.url}/review")
            for view in VIEWS:
                page.locator(f"nav [href='#{view}']").click()
                awaited = {"queue": "flag-card", "trends": "#thresholds h2"}
                page.locator(awaited.get(view, f"#{view}-view")).first.wait_for()
                page.screenshot(path=folder / f"{view}-{width}.png", full_page=True)


def main(folder):
    with ExitStack() as stack:
        enter = stack.enter_context
        location = str(Path(enter(tempfile.TemporaryDirectory()), "comity.db"))
        github, receiver = enter(LabellingGitHub()), enter(Receiver())
        service = enter(running_service(environment(location, github, receiver)))
        site = Site(service, location, enter(Database(location)), github, receiver)
        chromium = enter(headless_chromium())
        fill(site)
        draw_picture(site, chromium)
        if folder:
            draw_views(site, chromium, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
