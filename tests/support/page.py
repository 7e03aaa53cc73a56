"""Reads figures off an open page."""

from __future__ import annotations

from playwright.sync_api import Locator, Page


def exact_bytes(element: Locator) -> int:
    """The first size in the element, as its tooltip gives it."""
    title = element.locator("[title$=' bytes']").first.get_attribute("title")
    assert title
    return int(title.split()[0])


def readout(page: Page, name: str) -> int:
    """A figure under the chart: at the cursor, or else where the most in view is allocated."""
    return exact_bytes(page.locator(".readout .key", has_text=name))


def ledger(page: Page) -> dict[str, int]:
    terms = page.locator("#verdict [data-term]:has([title$=' bytes'])").all()
    return {str(term.get_attribute("data-term")): exact_bytes(term) for term in terms}


def box(element: Locator) -> tuple[float, float, float, float]:
    """Left, top, width and height, once it is in view."""
    element.scroll_into_view_if_needed()
    found = element.bounding_box()
    assert found
    return found["x"], found["y"], found["width"], found["height"]


def drag_across(page: Page, start: float, end: float) -> None:
    """Over the chart, between two shares of its width."""
    left, top, width, height = box(page.locator(".chart"))
    page.mouse.move(left + start * width, top + height / 2)
    page.mouse.down()
    page.mouse.move(left + end * width, top + height / 2, steps=3)
    page.mouse.up()
    page.mouse.move(0, 0)
