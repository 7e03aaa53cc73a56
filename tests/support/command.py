"""Runs the vramtrace command, or any other, in an environment that the developer's cannot skew."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

from .paths import VRAMTRACE

Word = Union[str, int, Path]

TIMEOUT_SECONDS = 600
FRAMEWORK_PREFIXES = ("PYTORCH_", "TF_", "XLA_", "JAX_", "KERAS_", "CUPY_")
SKEWING_PREFIXES = (*FRAMEWORK_PREFIXES, "VRAMTRACE_", "NVTX_", "SLURM_", "OMPI_", "PMI")
SKEWING_NAMES = ("PYTEST_ADDOPTS", "RANK", "LOCAL_RANK", "WORLD_SIZE", "COLUMNS", "NO_COLOR")


@dataclass(frozen=True)
class Result:
    returncode: int
    stdout: str
    stderr: str

    def error_line(self) -> str:
        """The message of a refusal, which must be one line with exit status 2."""
        assert self.returncode == 2, self
        assert len(self.stderr.splitlines()) == 1, self.stderr
        return self.stderr.strip()


def environment(extra: Mapping[str, Word] | None = None) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(SKEWING_PREFIXES) and name not in SKEWING_NAMES
    }
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def run_program(
    *words: Word,
    status: int | None = 0,
    env: Mapping[str, Word] | None = None,
    stdin: str | bytes = b"",
    cwd: Path | None = None,
) -> Result:
    """Runs a command to its end, and checks its exit status unless `status` is None."""
    command = [str(word) for word in words]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment(env),
        cwd=cwd,
        start_new_session=True,
    ) as process:
        try:
            given = stdin.encode() if isinstance(stdin, str) else stdin
            output, errors = process.communicate(given, timeout=TIMEOUT_SECONDS)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    result = Result(
        process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")
    )
    assert status in (None, result.returncode), (
        f"{command} exited with {result.returncode}, not {status}\n{result.stdout}\n{result.stderr}"
    )
    return result


def vramtrace(
    *words: Word,
    status: int | None = 0,
    env: Mapping[str, Word] | None = None,
    stdin: str | bytes = b"",
    cwd: Path | None = None,
) -> Result:
    return run_program(VRAMTRACE, *words, status=status, env=env, stdin=stdin, cwd=cwd)


def vramtrace_json(
    command: str, *words: Word, status: int | None = 0, stdin: str | bytes = b""
) -> Any:
    """What `vramtrace COMMAND --json ...` prints."""
    document = json.loads(vramtrace(command, "--json", *words, status=status, stdin=stdin).stdout)
    assert document["schema"] == 1
    return document
