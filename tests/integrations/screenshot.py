"""Retake the playground's picture: `python -m tests.integrations.screenshot`."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.browser import headless_chromium, watched_page
from tests.servers import running_service

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "images" / "playground.png"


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
        page.mouse.move(0, 0)
        shot = page.screenshot(full_page=True, animations="disabled")
    # A palette keeps the file small: every version of it stays in history.
    picture = Image.open(BytesIO(shot)).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    PICTURE.parent.mkdir(exist_ok=True)
    picture.save(PICTURE, optimize=True)
    print(PICTURE)


if __name__ == "__main__":
    main()
