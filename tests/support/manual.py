"""Runs the `sh` blocks of a page, and looks for each line of the `text` blocks in their output."""

import functools
import re
from pathlib import Path
from typing import Callable

from .command import run_program
from .paths import ROOT

Shell = Callable[[str], list[str]]


def steady(line: str) -> str:
    """Without what differs from run to run: times, addresses, and the spacing that they cause."""
    return " ".join(re.sub(r"[\d.]+ m?s\b|\b[0-9a-f]{12}\b", "_", line).split())


def is_shown(line: str, printed: list[str]) -> bool:
    if line.endswith("…"):
        return any(other.startswith(line.removesuffix("…").strip()) for other in printed)
    return line in printed


def shell_in(folder: Path, path: str) -> Shell:
    """Gives a function that runs a block. A job is recorded only once in the folder."""

    def record_once(run: re.Match[str]) -> str:
        # Several examples run out of memory, and `run` then exits as they do.
        return "" if (folder / run[1]).exists() else f"{run[0]} || [ $? = 1 ]"

    @functools.cache
    def run_block(block: str) -> list[str]:
        script = re.sub(r"^vramtrace run -o (\S+) .*", record_once, block, flags=re.M)
        result = run_program("sh", "-ec", script, env={"PATH": path}, cwd=folder)
        return [steady(line) for line in (result.stdout or result.stderr).splitlines()]

    return run_block


def check_page(page: str, shell: Shell, is_guide: bool) -> None:
    blocks = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / page).read_text(), re.S)
    kinds = [kind for kind, _ in blocks]
    assert kinds.count("text") >= (3 if is_guide else 1)

    for (kind, block), next_kind in zip(blocks, [*kinds[1:], None]):
        if kind == "sh" and (is_guide or next_kind == "text"):
            printed = shell(block)
        elif kind == "text":
            shown = [steady(line) for line in block.splitlines() if line]
            assert [line for line in shown if not is_shown(line, printed)] == []
