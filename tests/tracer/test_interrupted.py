"""No signal handler can make the tracer hang the program."""

import signal

import pytest

from support import MIB, built_program, run_program, vramtrace_json

PROGRAM = "tracer/interrupted"


def test_exit_at_any_moment(preloaded):
    for _ in range(20):
        run_program(built_program(PROGRAM), "any-moment", env=preloaded, status=signal.SIGPROF)


@pytest.mark.parametrize(("scenario", "status"), [("exit", signal.SIGSEGV), ("jump", 0)])
def test_a_handler_that_never_returns_leaves_an_incomplete_trace(preloaded, scenario, status):
    env = preloaded | {"VRAMTRACE_MAX_SIZE": "1MiB"}
    run_program(built_program(PROGRAM), scenario, env=env, status=status)
    report = vramtrace_json("report", env["VRAMTRACE_OUTPUT"])
    assert report["complete"] is False
    assert report["devices"][0]["end"]["ledger"]["direct_bytes"] == 3 * MIB


def test_the_calls_of_a_handler_that_returns_are_said_to_be_missing(preloaded):
    run_program(built_program(PROGRAM), "return", env=preloaded)
    report = vramtrace_json("report", preloaded["VRAMTRACE_OUTPUT"])
    (process,) = report["processes"]
    assert report["complete"] is True
    assert sum("signal handler" in note for note in process["notes"]) == 1
    assert process["self_check"]["contradictions"] == 0
    assert report["devices"][0]["end"]["ledger"]["direct_bytes"] == 8 * MIB
