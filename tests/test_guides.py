"""Runs the commands of each guide, and looks for each line that it shows in their output."""

import os
import re

import pytest

from support import EXAMPLES, ROOT, VRAMTRACE, run_program


@pytest.mark.parametrize("guide", ["oom.md", "leaks.md", "sizing.md"])
def test_the_guide_shows_what_its_commands_print(guide, torch_python, tmp_path):
    blocks = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs" / guide).read_text(), re.S)
    path = os.pathsep.join([str(VRAMTRACE.parent), str(torch_python.parent), os.environ["PATH"]])
    (tmp_path / "examples").symlink_to(EXAMPLES)
    printed = ""

    for kind, block in blocks:
        if kind == "sh":
            printed = run_program("sh", "-ec", block, env={"PATH": path}, cwd=tmp_path).stdout
            continue
        for line in block.splitlines():
            assert line in printed.splitlines()
    assert [kind for kind, _ in blocks].count("text") >= 3
