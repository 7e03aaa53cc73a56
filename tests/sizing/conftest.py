import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import PROGRAMS


@dataclass(frozen=True)
class Case:
    """One forked process of a program: its trace, and the counters that it printed."""

    trace: Path
    counters: dict


@pytest.fixture(scope="session")
def record_cases(record):
    """Gives a Case for each line of JSON that the program prints."""

    def run(*command, **options):
        recording = record(*command, **options)
        lines = map(json.loads, recording.result.stdout.splitlines())
        return [Case(next(recording.folder.glob(f"*-{c['pid']}.vrt")), c) for c in lines]

    return run


@pytest.fixture(scope="session")
def train(record_cases, torch_python):
    """Gives a Case for each MODEL:N."""

    def run(*names, **options):
        cases = record_cases(torch_python, PROGRAMS / "sizing" / "models.py", *names, **options)
        assert len(cases) == len(names)
        return dict(zip(names, cases))

    return run


@pytest.fixture(scope="session")
def trained(train):
    sizes = {
        "transformer": (1, 4, 8, 32),
        "convolution": (4, 8, 32),
        "lstm": (8, 16, 64),
        "attention": (128, 256, 512, 2048),
        "unrolled": (10, 20),
    }
    return train(*(f"{model}:{n}" for model in sizes for n in sizes[model]))


@pytest.fixture(scope="session")
def sized(trained):
    """sized(MODEL, N...) gives the operands N=TRACE."""
    return lambda model, *sizes: [f"{n}={trained[f'{model}:{n}'].trace}" for n in sizes]
