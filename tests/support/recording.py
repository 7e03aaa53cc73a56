"""Records a program once, and shares the trace between all the tests that ask for the same run."""

from __future__ import annotations

import fcntl
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .command import Result, Word, vramtrace, vramtrace_json


@dataclass(frozen=True)
class Recording:
    """A finished `vramtrace run`. Other tests share its folder, so copy before changing it."""

    folder: Path
    result: Result

    @property
    def traces(self) -> list[Path]:
        return sorted(self.folder.glob("*.vrt"))

    def json(self, command: str, *words: Word, status: int = 0) -> Any:
        return vramtrace_json(command, self.folder, *words, status=status)

    def text(self, command: str, *words: Word, status: int = 0) -> str:
        return vramtrace(command, self.folder, *words, status=status).stdout

    def device(self) -> Any:
        """The report's one device, whose events agreed with the pool's own totals."""
        report = self.json("report")
        (process,), (device,) = report["processes"], report["devices"]
        check = process["self_check"]
        assert (check["totals_off"], check["contradictions"]) == (0, 0), f"self-check: {check}"
        return device

    def printed(self) -> Any:
        """The JSON on the last line of the program's own output."""
        return json.loads(self.result.stdout.splitlines()[-1])


@dataclass(frozen=True)
class Recorder:
    store: Path
    real_gpu: bool = False

    def __call__(
        self,
        *command: Word,
        gpu: str = "t4",
        capacity: Word | None = None,
        options: Sequence[Word] = (),
        env: Mapping[str, Word] | None = None,
        status: int | None = 0,
    ) -> Recording:
        """Runs `vramtrace run --simulate GPU OPTIONS -- COMMAND`, unless a test already has."""
        words: list[Word] = [] if self.real_gpu else ["--simulate", gpu]
        words += [] if capacity is None else ["--capacity", capacity]
        words += [*options, "--", *command]
        key = json.dumps([words, env or {}], default=str, sort_keys=True)
        home = self.store / hashlib.sha256(key.encode()).hexdigest()[:16]
        home.mkdir(parents=True, exist_ok=True)

        # The lock and the saved result let parallel test processes share a run.
        saved = home / "result.json"
        with (home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not saved.exists():
                ran = vramtrace("run", "-o", home / "trace", *words, status=None, env=env, cwd=home)
                saved.write_text(json.dumps(asdict(ran)))
        result = Result(**json.loads(saved.read_text()))
        assert status in (None, result.returncode), (
            f"{words} exited with {result.returncode}, not {status}\n{result.stderr}"
        )
        return Recording(home / "trace", result)
