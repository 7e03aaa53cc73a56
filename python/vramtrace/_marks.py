"""The marks of vramtrace.h, through the table that the preloaded tracer exports."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

from ._command import Error


class _Functions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("step", ctypes.PYFUNCTYPE(None)),
        ("range_push", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        ("range_pop", ctypes.PYFUNCTYPE(None)),
        ("pool_functions", ctypes.c_void_p * 6),
        ("flush", ctypes.CFUNCTYPE(ctypes.c_char_p)),
    )


def _find_tracer() -> _Functions | None:
    try:
        return _Functions.in_dll(ctypes.CDLL(None), "vramtrace_api")
    except (ValueError, OSError, TypeError):
        return None


_tracer = _find_tracer()


def is_tracing() -> bool:
    """Whether this process runs under the tracer."""
    return _tracer is not None


def step() -> None:
    """Marks the end of an iteration. Does nothing without the tracer."""
    if _tracer:
        _tracer.step()


@contextlib.contextmanager
def range(name: str) -> Iterator[None]:
    """Names a block or, as a decorator, a function. Does nothing without the tracer."""
    if not _tracer:
        yield
        return
    _tracer.range_push(str(name).encode(errors="backslashreplace"))
    try:
        yield
    finally:
        _tracer.range_pop()


def own_trace() -> Path:
    """This process's trace, written up to now."""
    if not _tracer:
        raise Error("this process is not being traced: start it with `vramtrace run`")
    path = _tracer.flush()
    if not path:
        raise Error("this process has not used a GPU yet, so it has no trace")
    return Path(os.fsdecode(path))
