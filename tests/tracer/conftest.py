import pytest

from support import SIMULATOR, TRACER, built_program
from support.trace import Trace


@pytest.fixture(scope="session")
def traced(record):
    """traced(PROGRAM, ARGUMENT...) gives the recording of a C test program, and its trace."""

    def run(name, *words, **options):
        recording = record(built_program(f"tracer/{name}"), *words, **options)
        (path,) = recording.traces
        return recording, Trace(path)

    return run


@pytest.fixture
def preloaded(tmp_path, real_gpu):
    """The environment that traces a C program without `vramtrace run`, into tmp_path / "out"."""
    driver = {} if real_gpu else {"LD_LIBRARY_PATH": SIMULATOR}
    return {"LD_PRELOAD": TRACER, "VRAMTRACE_OUTPUT": tmp_path / "out", **driver}
