"""Waiting for another process, without a guess at how long it takes."""

import time
from collections.abc import Callable

from .command import TIMEOUT_SECONDS


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
