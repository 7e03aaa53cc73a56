"""Clicks, keys and colours."""

import base64
import itertools
import math
import re

import pytest
from playwright.sync_api import expect

from support import GIB, MIB, ROOT
from support.browser import wait_until_drawn
from support.page import box, drag_across, readout

SOLID_TERMS = "weights optimizer_state gradients activations temporaries workspace other direct"
VISIONS = ["none", "protanopia", "deuteranopia", "tritanopia"]
LEAST_COLOUR_DIFFERENCE = 12  # CIE76, in which about 2 is just noticeable.


def first_cells(page):
    return page.locator("#sites tbody td:first-child")


def test_a_clicked_block_shows_its_size_age_and_stack(show, split_trace):
    page = show("report", split_trace)
    left, top, _, _ = box(page.locator(".map .part.term-other").first)
    page.mouse.click(left + 20, top + 8)
    inspector = page.locator("#inspector")
    for words in ("1.00 GiB block", "1,073,741,824 bytes", "3.00 s; never freed"):
        expect(inspector).to_contain_text(words)
    expect(inspector.locator(".stack li")).to_have_text(
        [
            "torch/ops.py:7 linear",
            "torch/glue.py:5 glue",
            "train.py:10 part1",
            "train.py:1 <module>",
        ]
    )


def test_a_clicked_site_lights_up_its_blocks(show, split_trace):
    page = show("report", split_trace)
    page.locator("#sites tr", has_text="train.py:20").click()
    expect(page.locator(".map .lit")).to_have_count(2)
    expect(page.locator(".map .part:not(.lit)").first).to_have_css("opacity", "0.13")
    page.locator("#sites tr", has_text="train.py:10").click()
    expect(page.locator(".map .lit")).to_have_count(1)
    page.locator("#sites tr", has_text="train.py:10").click()
    expect(page.locator(".map .part").first).to_have_css("opacity", "1")


def test_the_table_sorts(show, split_trace):
    page = show("report", split_trace)
    by_stranded = ["train.py:20 in part2", "train.py:10 in part1"]
    expect(first_cells(page)).to_have_text(by_stranded)
    allocated = page.locator("#sites th", has_text="Allocated")
    allocated.get_by_role("button").click()
    expect(first_cells(page)).to_have_text(by_stranded[::-1])
    allocated.get_by_role("button").click()
    expect(first_cells(page)).to_have_text(by_stranded)
    expect(allocated).to_have_attribute("aria-sort", "ascending")


def test_the_flame_graph_folds_searches_and_zooms(show, split_trace):
    page = show("report", split_trace)
    page.get_by_role("button", name="Allocated peak").click()
    frames = page.locator(".flame button")
    whole = box(frames.first)[2]
    assert box(frames.filter(has_text="part1"))[2] / whole == pytest.approx(1 / 1.625, abs=0.01)
    expect(frames.filter(has_text="linear")).to_have_count(1)

    page.get_by_label("Search frames").press_sequentially("GLUE")
    expect(page.locator("#flame .hint")).to_contain_text("0 frames found; unfold")
    page.get_by_label("Fold framework frames").click()
    expect(page.locator(".flame .match")).to_have_text("glue torch/glue.py:51.00 GiB")

    frames.filter(has_text="part2").click()
    assert box(frames.filter(has_text="part2"))[2] == whole
    expect(frames.filter(has_text="part1")).to_have_count(0)


def test_the_timeline_zooms_and_picks_a_moment(show, mbart):
    page = show("report", mbart.folder)
    peak = readout(page, "allocated")
    drag_across(page, 0.1, 0.15)
    assert readout(page, "allocated") < 0.9 * peak
    expect(page.locator(".chart .oom")).to_have_count(0)
    page.locator("#timeline").get_by_label("Show all").click()
    assert readout(page, "allocated") == peak

    left, top, width, _ = box(page.locator(".chart"))
    page.mouse.click(left + 0.2 * width, top + 100)
    expect(page.get_by_label("Moment", exact=True).locator(":checked")).not_to_contain_text("OOM")
    expect(page.locator(".map .term-request")).to_have_count(0)
    page.get_by_role("button", name="The OOM", exact=True).click()
    expect(page.locator(".map")).to_contain_text("the request")


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(f":is({selector}):focus-visible").count():
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_the_keyboard_alone_does_it_all(show, split_trace):
    page = show("report", split_trace)
    press = page.keyboard.press

    tab_to(page, ".chart")
    for _ in range(15):
        press("ArrowLeft")
    assert readout(page, "allocated") == GIB + 512 * MIB
    press("Enter")
    expect(first_cells(page)).to_have_text(["train.py:10 in part1", "train.py:30 in part3"])
    tab_to(page, ".moments button")
    press("Space")
    wait_until_drawn(page)

    tab_to(page, ".map")
    press("ArrowUp")
    expect(page.locator("#inspector h3")).to_contain_text("1.00 GiB block")
    press("ArrowRight")
    expect(page.locator("#inspector h3")).to_contain_text("1.50 GiB hole")
    expect(page.locator(".map + .hint")).to_contain_text("A row is 2.00 GiB")
    press("+")
    expect(page.locator(".map + .hint")).to_contain_text("A row is 1.00 GiB")

    tab_to(page, "#sites tbody button")
    press("ArrowDown")
    press("Enter")
    expect(page.locator("#inspector h3")).to_have_text("train.py:10 in part1")
    expect(page.locator(".map .lit")).to_have_count(1)

    tab_to(page, ".flame button")
    press("End")
    press("Enter")
    expect(page.locator(".flame button")).to_have_count(3)
    expect(page.locator(".flame :focus")).to_contain_text("part2")


def test_keys_zoom_the_timeline(show, mbart):
    page = show("report", mbart.folder)
    steps = page.locator(".chart .step")
    count = steps.count()
    page.locator(".chart").focus()
    for _ in range(4):
        page.keyboard.press("+")
    assert steps.count() < count
    page.keyboard.press("0")
    expect(steps).to_have_count(count)


def linear(colour):
    shares = [value / 255 for value in colour]
    return [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shares]


def lab(colour):
    to_xyz = [(0.4339, 0.3762, 0.1899), (0.2126, 0.7152, 0.0722), (0.0177, 0.1095, 0.8728)]
    xyz = [sum(a * b for a, b in zip(row, linear(colour))) for row in to_xyz]
    x, y, z = (v ** (1 / 3) if v > 0.008856 else 7.787 * v + 16 / 116 for v in xyz)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def luminance(css):
    red, green, blue = linear(map(int, re.findall(r"\d+", css)[:3]))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_light_and_dark_follow_the_system_and_the_button(show, split_trace):
    page = show("report", split_trace, scheme="dark")
    for is_dark in (True, False):
        ground = luminance(page.evaluate("getComputedStyle(verdict).backgroundColor"))
        assert (ground < 0.1) == is_dark
        for selector in ("h1", ".cause", ".hint", ".fixes h3"):
            colour = page.locator(selector).first.evaluate("text => getComputedStyle(text).color")
            darker, lighter = sorted([ground, luminance(colour)])
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, selector
        page.locator("#theme").click()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colour_blind_readers_can_tell_the_categories_apart(show, split_trace, scheme):
    page = show("report", split_trace, scheme=scheme)
    terms = SOLID_TERMS.split()
    page.evaluate(
        """terms => document.body.prepend(...terms.map(term => Object.assign(
            document.createElement("div"),
            { className: `term-${term}`, style: "height: 10px; background: var(--fill)" })))""",
        terms,
    )
    devtools = page.context.new_cdp_session(page)
    for vision in VISIONS:
        devtools.send("Emulation.setEmulatedVisionDeficiency", {"type": vision})
        picture = page.screenshot(clip={"x": 0, "y": 0, "width": 10, "height": 10 * len(terms)})
        colours = page.evaluate(
            """async ([text, count]) => {
                const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
                const canvas = new OffscreenCanvas(10, 10 * count)
                    .getContext("2d", { willReadFrequently: true });
                canvas.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
                const at = (_, row) => [...canvas.getImageData(5, 10 * row + 5, 1, 1).data];
                return Array.from({ length: count }, at);
            }""",
            [base64.b64encode(picture).decode(), len(terms)],
        )
        seen = {term: lab(colour[:3]) for term, colour in zip(terms, colours)}
        # Without red or green cones, green loses its hue: the emulation is at work.
        assert (seen["gradients"][1] > -20) == (vision in ("protanopia", "deuteranopia"))
        for first, second in itertools.combinations(terms, 2):
            difference = math.dist(seen[first], seen[second])
            assert difference >= LEAST_COLOUR_DIFFERENCE, (vision, first, second)


def test_a_narrow_window_needs_no_sideways_scrolling(show, mbart):
    page = show("report", mbart.folder)
    page.set_viewport_size({"width": 400, "height": 800})
    wait_until_drawn(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_the_browser_understands_every_style(show, split_trace):
    sheets = (ROOT / "analyzer" / "render" / "html" / "page").glob("*.css")
    source = "".join(sheet.read_text() for sheet in sheets)
    declarations = re.findall(r"^ +([\w-]+): ([^;{]+);", source, re.MULTILINE)
    assert len(declarations) > 100
    page = show("report", split_trace)
    assert page.evaluate("all => all.filter(pair => !CSS.supports(...pair))", declarations) == []
    rules = page.evaluate("document.styleSheets[0].cssRules.length")
    assert rules == len(re.findall(r"^}", source, re.MULTILINE))
