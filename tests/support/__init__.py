"""Helpers for the end-to-end tests and the benchmarks. tests/conftest.py has the fixtures."""

from .command import Result, run_program, vramtrace, vramtrace_json
from .paths import (
    BUILD,
    EXAMPLES,
    PROGRAMS,
    ROOT,
    SIMULATOR,
    TRACER,
    VRAMTRACE,
    built_program,
    marked_line,
)
from .recording import Recorder, Recording

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

__all__ = [
    "BUILD",
    "EXAMPLES",
    "GIB",
    "KIB",
    "MIB",
    "PROGRAMS",
    "ROOT",
    "SIMULATOR",
    "TRACER",
    "VRAMTRACE",
    "Recorder",
    "Recording",
    "Result",
    "built_program",
    "marked_line",
    "run_program",
    "vramtrace",
    "vramtrace_json",
]
