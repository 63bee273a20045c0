"""Draws docs/images/playground.png: `python -m tests.integrations.screenshot`."""

from tests.browser import headless_chromium, save_picture, watched_page
from tests.servers import running_service


def main():
    screen = {"viewport": {"width": 1080, "height": 400}, "device_scale_factor": 1.5}
    with (
        running_service() as service,
        headless_chromium() as chromium,
        watched_page(chromium, **screen) as page,
    ):
        page.goto(service.url + "/playground")
        page.get_by_role("button", name="Rude").click()
        page.locator("#score-toxicity").wait_for()
        save_picture(page, "playground.png")


if __name__ == "__main__":
    main()
