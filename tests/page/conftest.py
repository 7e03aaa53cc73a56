import itertools

import pytest

from support import EXAMPLES, GIB, MIB, PROGRAMS, vramtrace
from support.browser import WHY_SKIPPED, chromium, chromium_path, wait_until_drawn
from support.made_trace import Kind, MadeTrace

BASE = 1 << 40


@pytest.fixture(scope="package")
def browser():
    if not chromium_path():
        pytest.skip(WHY_SKIPPED)
    with chromium() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    """show(COMMAND, WORD...) opens its page, offline. An error or a request fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True)
    numbers = itertools.count()
    faults = []

    def open_page(command, *words, status=0, scheme="light"):
        path = tmp_path / f"page {next(numbers)}.html"
        vramtrace(command, "--html", path, *words, status=status)
        page = context.new_page()
        page.emulate_media(color_scheme=scheme)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        wait_until_drawn(page)
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def mbart(record, torch_python):
    return record(torch_python, EXAMPLES / "mbart.py", capacity="15.9GiB", status=1)


@pytest.fixture(scope="session")
def stranded(record, torch_python):
    script = PROGRAMS / "field" / "stranded_segment.py"
    return record(torch_python, script, capacity="10GiB", status=1)


@pytest.fixture
def split_trace(tmp_path):
    """A 4 GiB segment with blocks from three lines, whose holes are too small for 2 GiB."""
    trace = MadeTrace(5 * GIB)
    main = trace.python("/home/a/train.py", 1, "<module>")
    lines = [trace.python("/home/a/train.py", 10 * n, f"part{n}", main) for n in (1, 2, 3)]
    inner = trace.python("/usr/lib/python3/site-packages/torch/glue.py", 5, "glue", lines[0])
    inner = trace.python("/usr/lib/python3/site-packages/torch/ops.py", 7, "linear", inner)
    trace.event(Kind.SEGMENT_ADD, BASE, 1, main, 4 * GIB)
    trace.event(Kind.ALLOC, BASE, 1, inner, GIB)
    trace.event(Kind.ALLOC, BASE + GIB, 1, lines[2], 512 * MIB)
    trace.event(Kind.ALLOC, BASE + 5 * GIB // 2, 1, lines[1], 64 * MIB, after=1_000_000)
    trace.event(Kind.ALLOC, BASE + 5 * GIB // 2 + 64 * MIB, 1, lines[1], 64 * MIB)
    trace.event(Kind.FREE, BASE + GIB, 1)
    trace.event(Kind.SAMPLE, 1, 5 * GIB, GIB)
    trace.event(Kind.OOM, 1, lines[2], 2 * GIB, 2 * GIB, after=2_000_000)
    return trace.write(tmp_path / "split.vrt", status=1)
