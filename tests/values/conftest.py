import functools
import json

import pytest

from support import PROGRAMS, vramtrace


@pytest.fixture(scope="session")
def printed():
    """The JSON that a program of tests/programs/values/ prints on a simulated A100, untraced."""

    @functools.cache
    def run(python, script, *words):
        simulate = ["run", "--no-record", "--simulate", "a100-40gb"]
        result = vramtrace(*simulate, python, PROGRAMS / "values" / script, *words)
        assert "vramtrace:" not in result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture(params=["torch_python", "torch_cuda12_python"])
def any_python(request):
    return request.getfixturevalue(request.param)
