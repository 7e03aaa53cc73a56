"""Runs the guide to serving, as tests/test_guides.py runs the others."""

import os

from support import EXAMPLES, VRAMTRACE
from support.manual import check_page, shell_in


def test_the_guide_shows_what_its_commands_print(tmp_path, vllm_python, llama_cpp):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    path = os.pathsep.join(
        map(str, [VRAMTRACE.parent, vllm_python.parent, llama_cpp, os.environ["PATH"]])
    )

    check_page("docs/serving.md", shell_in(tmp_path, path), is_guide=True)
