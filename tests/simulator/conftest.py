import pytest

from support import vramtrace


@pytest.fixture(scope="session")
def simulate():
    """simulate(COMMAND..., gpu=, options=, env=, status=) runs it simulated and untraced."""

    def run(*command, gpu="t4", options=(), **settings):
        return vramtrace(
            "run", "--no-record", "--simulate", gpu, *options, "--", *command, **settings
        )

    return run
