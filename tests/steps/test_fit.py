"""`run --steps` and `fit`."""

import signal
import subprocess
import sys

import pytest

from support import (
    MIB,
    PROGRAMS,
    VRAMTRACE,
    built_program,
    vramtrace,
    vramtrace_json,
)
from support.command import environment
from support.waiting import wait_until

FOREVER = 10**12
CARD = ["--simulate", "t4", "--capacity", "2GiB"]
GROUPED = PROGRAMS / "steps" / "grouped.py"


@pytest.fixture
def program():
    return built_program("steps/frames")


@pytest.mark.gpu
@pytest.mark.parametrize("case", ["marked", "steady"])
def test_an_endless_program_is_stopped(frames, case):
    run = frames(case, FOREVER, options=["--steps", 4])
    assert "step 4" in run.result.stderr
    assert len(run.json("steps")["steps"]) == 4
    report = run.json("report")
    assert report["complete"]
    assert report["devices"][0]["allocations"] == 6 + 4 * (4 if case == "marked" else 2)


@pytest.mark.gpu
def test_an_accumulated_step_is_whole(record, torch_python):
    script = PROGRAMS / "steps" / "loops.py"
    run = record(torch_python, script, "accumulation", FOREVER, options=["--steps", 2])
    document = run.json("steps")
    assert len(document["steps"]) == 2
    assert document["devices"][0]["passes_per_step"] == 4
    assert "Traceback" not in run.result.stderr


def test_the_programs_children_stop_too_even_if_they_ignore_sigterm(record, program):
    # The test's pipes close only when every process that holds them has ended.
    script = f'(trap "" TERM; sleep 500 &); "$0" marked {FOREVER}; echo went on'
    run = record("sh", "-c", script, program, options=["--steps", 2])
    assert run.result.stdout == ""


def test_every_rank_gets_through_the_steps(record, program):
    ranks = f'RANK=0 "$0" marked {FOREVER} & sleep 1; RANK=1 "$0" marked {FOREVER}'
    run = record("sh", "-c", ranks, program, options=["--steps", 3], env={"WORLD_SIZE": 2})
    assert [device["step_count"] for device in run.json("steps")["devices"]] == [3, 3]


def test_an_oom_after_the_steps_is_ignored(frames):
    run = frames("leak", FOREVER, capacity="1GiB", options=["--steps", 5])
    assert run.json("explain")["ooms"] == []
    assert run.json("report")["devices"][0]["peak_allocated_bytes"] == (12 + 10 + 5 * 4) * MIB


def test_an_oom_in_a_set_up_loop_is_not_after_the_steps(frames):
    run = frames("layers", 10, 360, capacity="2GiB", options=["--steps", 2], status=3)
    assert len(run.json("explain")["ooms"]) == 1


def test_a_program_that_ends_sooner_keeps_its_status(frames):
    assert len(frames("marked", 4, options=["--steps", 9]).json("steps")["steps"]) == 2
    frames("crash", 4, 64, options=["--steps", 9], status=5)


@pytest.mark.parametrize("case", ["steady", "varying", "layers"])
def test_fit_is_exact_and_needs_few_runs(program, case):
    result = vramtrace_json("fit", *CARD, "--steps", 5, "--", program, case, 50, "{}")
    alone = ["run", "--no-record", *CARD, program, case, 50]
    vramtrace(*alone, result["largest"])
    vramtrace(*alone, result["largest"] + 1, status=3)
    outcomes = {trial["value"]: trial["fits"] for trial in result["trials"]}
    assert (outcomes[result["largest"]], outcomes[result["largest"] + 1]) == (True, False)
    assert len(outcomes) <= 8
    assert (result["steps"], result["simulated"]) == (5, True)


def test_fit_follows_direct_memory_beside_a_pool():
    program = built_program("steps/beside_pool")
    result = vramtrace_json("fit", *CARD, "--", program, "{}")
    (best,) = (trial for trial in result["trials"] if trial["value"] == result["largest"])
    assert best["peak_footprint_bytes"] == result["largest"] * MIB + best["peak_reserved_bytes"]
    assert result["ending"] == "found"
    vramtrace("run", "--no-record", *CARD, program, result["largest"] + 1, status=3)


def test_fit_does_not_take_a_models_layers_for_steps(program):
    result = vramtrace_json("fit", *CARD, "--min", 360, program, "layers", 9, "{}", status=1)
    (trial,) = result["trials"]
    assert (trial["fits"], trial["step_count"], trial["oom_step"]) == (False, 0, None)


def test_fit_on_pytorch_counts_the_second_step(tmp_path, torch_python):
    """The optimizer's state appears in step 1, and is first beside the activations in step 2."""
    script = PROGRAMS / "steps" / "batch_size.py"
    bounds = ["--min", 40]
    result = vramtrace_json(
        "fit", *CARD, *bounds, "-o", tmp_path, torch_python, script, "--rows={}"
    )
    largest = result["largest"]
    failure = next(trial for trial in result["trials"] if trial["value"] == largest + 1)
    assert (failure["fits"], failure["oom_step"]) == (False, 2)
    assert len(result["trials"]) <= 5
    assert len(vramtrace_json("steps", tmp_path / str(largest))["steps"]) == 3
    assert vramtrace_json("explain", tmp_path / str(largest))["ooms"] == []


def test_fit_shows_progress_a_table_and_its_terms(program, tmp_path):
    result = vramtrace("fit", *CARD, program, "steady", 50, "{}", env={"TMPDIR": tmp_path})
    assert "trying 2" in result.stderr
    for words in ("3 steps", "simulated", "out of memory", "peak allocated"):
        assert words in result.stdout
    assert "as --steps asked" not in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_crash_stops_the_search_and_shows_its_error(program):
    result = vramtrace("fit", *CARD, program, "crash", 50, "{}", status=2)
    assert "that size is not supported" in result.stderr
    assert "status 5" in result.stderr


def test_fit_says_when_there_is_no_answer(program):
    nothing = vramtrace_json("fit", *CARD, "--min", 4000, program, "steady", 9, "{}", status=1)
    assert (nothing["largest"], nothing["ending"]) == (None, "nothing_fits")
    capped = vramtrace_json("fit", *CARD, "--max", 20, program, "steady", 9, "{}")
    assert (capped["largest"], capped["ending"]) == (20, "at_most")
    unused = vramtrace_json("fit", *CARD, program, "steady", 9, 8, "{}", status=1)
    assert (unused["largest"], unused["ending"]) == (None, "flat")


def test_an_interrupted_search_ends_and_cleans_up(tmp_path):
    started, temporary = tmp_path / "started", tmp_path / "temporary"
    temporary.mkdir()
    command = [VRAMTRACE, "fit", "sh", "-c", 'touch "$0"; exec sleep {}00', started]
    with subprocess.Popen(command, env=environment({"TMPDIR": temporary})) as fit:
        wait_until(started.exists)
        fit.terminate()
        assert fit.wait() == -signal.SIGTERM
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["fit", sys.executable, "train.py"], "{}"),
        (["fit"], "needs a command"),
        (["fit", "--min", 9, "--max", 3, "echo", "{}"], "--min"),
        (["fit", "--steps", 0, "echo", "{}"], "--steps"),
        (["run", "--steps", 0, "true"], "--steps"),
        (["run", "--steps", 3, "--max-size", "9M", "true"], "--max-size"),
        (["run", "--steps", 3, "--no-record", "--simulate", "t4", "true"], "--steps"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, words, advice):
    assert advice in vramtrace(*words, cwd=tmp_path, status=2).error_line()


def test_fit_follows_a_leak_to_the_programs_end(program):
    result = vramtrace_json("fit", *CARD, program, "leak", 200, "{}")
    alone = ["run", "--no-record", *CARD, program, "leak", 200]
    vramtrace(*alone, result["largest"])
    vramtrace(*alone, result["largest"] + 1, status=3)


def test_nothing_fits_a_leak_without_end(program):
    result = vramtrace_json("fit", *CARD, program, "leak", FOREVER, "{}", status=1)
    assert result["ending"] == "nothing_fits"


def test_fit_follows_a_cache_that_grows_beneath_an_earlier_peak(torch_python):
    command = [torch_python, PROGRAMS / "steps" / "decoding.py", 2500, "{}"]
    result = vramtrace_json("fit", *CARD, "--min", 10, "--max", 11, *command)
    (best,) = (trial for trial in result["trials"] if trial["value"] == result["largest"])
    assert result["ending"] == "found"
    assert best["peak_allocated_bytes"] >= result["largest"] * 2500 * 64 * 1024


def test_checkpointed_passes_are_grouped_by_their_updates(record, torch_python):
    (device,) = record(torch_python, GROUPED, "many", 2, 1).json("steps")["devices"]
    assert (device["step_count"], device["passes_per_step"]) == (2, 300)


def test_fit_waits_for_the_optimizers_state(torch_python):
    command = [torch_python, GROUPED, "skipping", FOREVER, "{}"]
    (trial,) = vramtrace_json("fit", *CARD, "--max", 1, *command)["trials"]
    weights = 3 * 2 * 1024 * 8192 * 4
    assert trial["step_count"] > 7
    assert trial["peak_allocated_bytes"] > 4 * weights
