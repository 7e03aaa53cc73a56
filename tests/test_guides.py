"""Runs the examples of the manual, and looks for each line that they show in their output."""

import os
import re

import pytest

from support import EXAMPLES, ROOT, VRAMTRACE
from support.manual import check_page, shell_in
from support.paths import BUILD

GUIDES = ["docs/oom.md", "docs/leaks.md", "docs/sizing.md", "docs/cpp.md"]
COMMANDS = sorted(str(page.relative_to(ROOT)) for page in (ROOT / "docs" / "commands").iterdir())


@pytest.fixture(scope="module")
def shell(tmp_path_factory, torch_python):
    """Runs a block in a folder that all pages share, so that a job is recorded only once."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "examples").symlink_to(EXAMPLES)
    (folder / "build").symlink_to(BUILD)
    path = os.pathsep.join([str(VRAMTRACE.parent), str(torch_python.parent), os.environ["PATH"]])
    return shell_in(folder, path)


@pytest.mark.parametrize("page", [*GUIDES, "README.md", *COMMANDS])
def test_the_page_shows_what_its_commands_print(page, shell, request):
    if page == "docs/cpp.md":
        request.getfixturevalue("nvcc")
    check_page(page, shell, is_guide=page in GUIDES)


def test_the_example_of_a_test_passes(record):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.S
    )
    defined = {}
    exec(example, defined)
    defined["test_names_the_line_that_leaks"](record)
