"""Draws docs/images/review.png: `python -m tests.moderation.screenshot [FOLDER]`.

With a folder, it also draws every view there, at desktop and at phone width.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from comity.moderation.store.database import Database
from tests.browser import headless_chromium, watched_page
from tests.integrations.callers import CALM
from tests.integrations.test_docs import DOCS
from tests.moderation.site import LabellingGitHub, Receiver, Site, comment, environment
from tests.moderation.test_page import sign_in
from tests.servers import running_service

TEXTS = [
    "This breaks the build on Windows. You are an incompetent fool.\n\nPlease revert it.",
    "Did you even read the docs? Stop wasting everyone's time with this garbage.",
    "What a stupid bug, I am such an idiot. Damn it, fixed in the next commit.",
    "Shut up, you moron.",
]
VIEWS = ("queue", "trends", "report", "failures", "privacy")


def draw(site, chromium, folder):
    site.deliver(*(comment("acme/rocket", text, number=n) for n, text in enumerate(TEXTS, 41)))
    site.deliver(*(comment("acme/rocket", CALM) for _ in range(20)))
    for flag in site.flags("acme/rocket"):
        if flag["text"] in TEXTS[2:]:
            site.decide(flag, "dismiss" if flag["text"] == TEXTS[2] else "confirm")
    for width, height in ((960, 560), (375, 740)) if folder else ((960, 560),):
        with watched_page(chromium, viewport={"width": width, "height": height}) as page:
            sign_in(page, site)
            page.locator("#flags > li").first.focus()
            if width == 960:
                page.screenshot(path=DOCS / "images" / "review.png")
            for view in VIEWS if folder else ():
                page.locator(f"nav [href='#{view}']").click()
                page.locator(
                    "#thresholds h2" if view == "trends" else f"#{view}-view"
                ).first.wait_for()
                page.screenshot(path=folder / f"{view}-{width}.png", full_page=True)


def main(folder):
    with ExitStack() as stack:
        enter = stack.enter_context
        location = str(Path(enter(tempfile.TemporaryDirectory()), "comity.db"))
        github, receiver = enter(LabellingGitHub()), enter(Receiver())
        service = enter(running_service(environment(location, github, receiver)))
        site = Site(service, location, enter(Database(location)), github, receiver)
        draw(site, enter(headless_chromium()), folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
