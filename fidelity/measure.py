"""Runs jobs on the simulated GPU, and remembers their results until it is told to rerun them."""

import itertools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("VRAMTRACE_BUILD", "build")
RESULTS = BUILD / "fidelity" / "results.json"
SETTINGS = {
    # Asking whether CUDA is there must not start it, since the jobs fork afterwards.
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
    "TORCHINDUCTOR_CACHE_DIR": str(RESULTS.parent / "kernels"),
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "1",
}

Figure = float | str


@dataclass(frozen=True)
class Job:
    run: str  # Options of `vramtrace run`.
    env: dict[str, str]
    function: str  # MODULE.NAME, under jobs/.
    arguments: dict[str, Any]

    @property
    def process(self) -> str:
        """Jobs with the same one can fork from one process."""
        return json.dumps([self.run, self.env, self.function.partition(".")[0]])

    @property
    def key(self) -> str:
        return json.dumps([self.run, self.env, self.function, self.arguments])


def run_together(jobs: list[Job], python: Path) -> dict[str, Figure]:
    module = jobs[0].function.partition(".")[0]
    calls = [(job.function.partition(".")[2], job.arguments) for job in jobs]
    print(f"{len(jobs)} of {module}, with {jobs[0].run}", file=sys.stderr)
    vramtrace = BUILD / "bin" / "vramtrace"
    launch = [str(vramtrace), "run", "--no-record", "--keep-writes", *jobs[0].run.split()]
    inherited = {name: text for name, text in os.environ.items() if "ALLOC_CONF" not in name}
    printed = subprocess.run(
        [*launch, "--", python, "-B", "-m", "fidelity.jobs", module, json.dumps(calls)],
        env=inherited | SETTINGS | jobs[0].env,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    lines = (line.split(" ", 2) for line in printed.splitlines() if line.startswith("RESULT "))
    return {jobs[int(index)].key: json.loads(figure) for _, index, figure in lines}


class Results:
    def __init__(self, python: Path) -> None:
        self.python = python
        self.figures: dict[str, Figure] = (
            json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        )

    def __getitem__(self, job: Job) -> Figure | None:
        """None if the job has not run, or has failed."""
        return self.figures.get(job.key)

    def run(self, jobs: list[Job]) -> None:
        RESULTS.parent.mkdir(parents=True, exist_ok=True)
        for job in jobs:
            self.figures.pop(job.key, None)
        ordered = sorted(jobs, key=lambda job: job.process)
        for _, together in itertools.groupby(ordered, lambda job: job.process):
            self.figures |= run_together(list(together), self.python)
            RESULTS.write_text(json.dumps(self.figures, indent=0))
