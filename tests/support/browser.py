"""Opens local pages in the system's Chromium, without a window."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, Page, sync_playwright

NAMES = ("chromium", "google-chrome")
WHY_SKIPPED = f"neither {' nor '.join(NAMES)} is on PATH"


def chromium_path() -> str | None:
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        yield browser
        browser.close()


def wait_until_drawn(page: Page) -> None:
    """Figures draw in the frame after they get their width, and the next one paints them."""
    page.locator(".card").first.wait_for()
    page.evaluate(
        "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame); }"
    )
