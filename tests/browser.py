"""Headless Chromium for the tests of pages. It is found on PATH, or through `COMITY_CHROMIUM`."""

import os
import shutil
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_PATIENCE_MS = 120_000


def find_chromium():
    names = [os.environ.get("COMITY_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


@contextmanager
def headless_chromium():
    from playwright.sync_api import sync_playwright  # Only now, for `pytest --quick`.

    executable = find_chromium()
    if executable is None:
        pytest.skip("Chromium is not on PATH, and COMITY_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=_QUIET)
        try:
            yield chromium
        finally:
            chromium.close()


@contextmanager
def watched_page(chromium, **options):
    """A fresh page. It fails on a script's error, a dialog, or a request that leaves loopback."""
    faults = []

    def check_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("file", "data") and url.hostname != "127.0.0.1":
            faults.append(f"asked for {request.url}")

    def refuse_dialog(dialog):
        faults.append(f"opened the dialog {dialog.message!r}")
        dialog.dismiss()

    with chromium.new_context(**options) as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.on("request", check_request)
        page.on("dialog", refuse_dialog)
        page.on("pageerror", lambda error: faults.append(f"raised {error}"))
        yield page
    assert not faults, f"the page {'; '.join(faults)}"


def save_picture(page, name):
    """Save the whole page in docs/images, with a palette: every version stays in history."""
    page.mouse.move(0, 0)
    page.set_viewport_size(
        page.viewport_size | {"height": page.evaluate("document.documentElement.scrollHeight")}
    )
    shot = Image.open(BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    path = Path(__file__).resolve().parents[1] / "docs" / "images" / name
    shot.quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(path)


# Not for the session: while Playwright runs, `asyncio.run` fails in every other test.
@pytest.fixture(scope="module")
def browser():
    with headless_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with watched_page(browser) as fresh:
        yield fresh
