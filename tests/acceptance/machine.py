"""The card that is being checked, the simulated one that it is compared with, and the Pythons."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from support import PROGRAMS, VRAMTRACE, Recorder

OWN_PROGRAMS = PROGRAMS / "acceptance"

INTERPRETERS = {
    "torch": "VRAMTRACE_TEST_PYTHON",
    "jax": "VRAMTRACE_TEST_JAX",
    "cupy": "VRAMTRACE_TEST_CUPY",
    "rmm": "VRAMTRACE_TEST_ENGINES",
}
# Nothing is fetched, nothing is written beside the programs, and NCCL listens only on loopback.
QUIET = {
    "HF_HUB_OFFLINE": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    "NCCL_RAS_ENABLE": "0",
}
# The real card's place among its machine's means nothing to the simulated GPU.
SIMULATED = {**QUIET, "CUDA_VISIBLE_DEVICES": "0"}
# A rehearsal is in a container, on a machine with two cards.
REHEARSED = {**SIMULATED, "VRAMTRACE_SIM_NVML": "container,reserve"}
TWO_CARDS = "--gpus", "2"


class NotRunError(Exception):
    """Says what this machine lacks for a check."""


def simulated(profile, *options):
    """The words that go before a command to run it untraced on the simulated GPU."""
    return [VRAMTRACE, "run", "--no-record", "--simulate", profile, *options, "--"]


def profile_named_after(card):
    name = card.lower().replace("rtx ", "rtx")
    if re.search(r"\ba100\b", name):
        return "a100-40gb" if "40gb" in name else "a100-80gb"
    found = re.search(r"\b([pv]100|[tl]4|a10g|h[12]00|rtx(30[69]0|4090))\b", name)
    return found and found[0]


@dataclass
class Machine:
    scratch: Path
    stand_in: str | None  # The simulated GPU that plays the real one in a rehearsal.
    gpu: str
    cuda: int
    profile: str | None

    @property
    def is_rehearsal(self):
        return self.stand_in is not None

    @property
    def env(self):
        """Only one card is visible, since JAX would open them all."""
        first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
        return REHEARSED if self.is_rehearsal else {**QUIET, "CUDA_VISIBLE_DEVICES": first}

    @property
    def untraced(self):
        """The words that go before a command."""
        return simulated(self.stand_in, *TWO_CARDS) if self.is_rehearsal else []

    def record(self, *command, env=None, **settings):
        recorder = Recorder(self.scratch, real_gpu=not self.is_rehearsal)
        card = {"gpu": self.stand_in, "options": TWO_CARDS} if self.is_rehearsal else {}
        return recorder(*command, env=self.env | (env or {}), **card, **settings)

    def required_profile(self):
        if not self.profile:
            raise NotRunError(
                "no simulated GPU has this card's name: give a close one as --profile"
            )
        return self.profile


def python_with(module):
    variable = INTERPRETERS[module]
    named = os.environ.get(variable)
    if named and Path(named).exists():
        return named
    if not named and find_spec(module):
        return sys.executable
    raise NotRunError(f"set {variable} to a Python that has {module}")


def require_equal(ours, theirs):
    assert ours == theirs, f"vramtrace has {ours}, and the truth is {theirs}"
