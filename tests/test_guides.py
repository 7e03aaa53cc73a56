"""Runs the examples of the manual, and looks for each line that they show in their output."""

import functools
import os
import re

import pytest

from support import EXAMPLES, ROOT, VRAMTRACE, run_program
from support.paths import BUILD

GUIDES = ["docs/oom.md", "docs/leaks.md", "docs/sizing.md", "docs/cpp.md"]
COMMANDS = sorted(str(page.relative_to(ROOT)) for page in (ROOT / "docs" / "commands").iterdir())


def steady(line):
    """Without what differs from run to run: times, addresses, and the spacing that they cause."""
    return " ".join(re.sub(r"[\d.]+ m?s\b|\b[0-9a-f]{12}\b", "_", line).split())


def is_shown(line, printed):
    if line.endswith("…"):
        return any(other.startswith(line.removesuffix("…").strip()) for other in printed)
    return line in printed


@pytest.fixture(scope="module")
def shell(tmp_path_factory, torch_python):
    """Runs a block in a folder that all pages share, so that a job is recorded only once."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "examples").symlink_to(EXAMPLES)
    (folder / "build").symlink_to(BUILD)
    path = os.pathsep.join([str(VRAMTRACE.parent), str(torch_python.parent), os.environ["PATH"]])

    def record_once(run):
        # Several examples run out of memory, and `run` then exits as they do.
        return "" if (folder / run[1]).exists() else f"{run[0]} || [ $? = 1 ]"

    @functools.cache
    def run_block(block):
        script = re.sub(r"^vramtrace run -o (\S+) .*", record_once, block, flags=re.M)
        result = run_program("sh", "-ec", script, env={"PATH": path}, cwd=folder)
        return [steady(line) for line in (result.stdout or result.stderr).splitlines()]

    return run_block


@pytest.mark.parametrize("page", [*GUIDES, "README.md", *COMMANDS])
def test_the_page_shows_what_its_commands_print(page, shell, request):
    if page == "docs/cpp.md":
        request.getfixturevalue("nvcc")
    blocks = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / page).read_text(), re.S)
    kinds = [kind for kind, _ in blocks]
    assert kinds.count("text") >= (3 if page in GUIDES else 1)

    for (kind, block), next_kind in zip(blocks, [*kinds[1:], None]):
        if kind == "sh" and (page in GUIDES or next_kind == "text"):
            printed = shell(block)
        elif kind == "text":
            shown = [steady(line) for line in block.splitlines() if line]
            assert [line for line in shown if not is_shown(line, printed)] == []


def test_the_example_of_a_test_passes(record):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.S
    )
    defined = {}
    exec(example, defined)
    defined["test_names_the_line_that_leaks"](record)
