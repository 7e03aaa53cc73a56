import os
import sys

import pytest

from support import PROGRAMS, ROOT, VRAMTRACE, run_program


@pytest.fixture(scope="session")
def checkout_env():
    """Lets any Python use the checkout's package and command."""
    return {
        "PYTHONPATH": f"{ROOT / 'python'}:{PROGRAMS / 'package'}",
        "PATH": f"{VRAMTRACE.parent}:{os.environ['PATH']}",
    }


@pytest.fixture(scope="session")
def torch_env(checkout_env, torch_python):
    """Also lends PyTorch to this Python, which has pytest and ipykernel."""
    script = (
        "import sys, sysconfig as s; print(sys.implementation.cache_tag, s.get_path('purelib'))"
    )
    tag, packages = run_program(torch_python, "-c", script).stdout.strip().split(" ", 1)
    if tag != sys.implementation.cache_tag:
        pytest.skip(f"PyTorch is installed for {tag}, which is not the tests' own Python")
    return checkout_env | {"PYTHONPATH": f"{checkout_env['PYTHONPATH']}:{packages}"}
