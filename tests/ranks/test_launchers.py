"""Jobs under real torchrun and real mpirun."""

import shutil

import pytest

from support import (
    GIB,
    MIB,
    PROGRAMS,
    VRAMTRACE,
    built_program,
    marked_line,
    run_program,
    vramtrace_json,
)

SOURCE = PROGRAMS / "ranks" / "rank.c"
SCRIPT = PROGRAMS / "ranks" / "late_set_device.py"


@pytest.fixture
def mpirun():
    if not shutil.which("mpirun"):
        pytest.skip("Open MPI's mpirun is not installed")
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost"]


@pytest.fixture
def job(record, mpirun):
    def run(scenario, ranks, gpus):
        program = built_program("ranks/rank")
        return record(*mpirun, "-n", ranks, program, scenario, options=["--gpus", gpus])

    return run


def findings(document):
    return {finding["kind"]: finding for finding in document["job"]["findings"]}


def ranks_of(entries):
    return [entry["rank"] for entry in entries]


def test_a_row_a_rank_and_the_line_that_makes_one_the_worst(job):
    run = job("uneven", 4, 4)
    report = run.json("report")
    peaks = [(row["rank"], row["device"], row["peak_allocated_bytes"]) for row in report["devices"]]
    assert peaks == [(rank, rank, (500 if rank == 2 else 200) * MIB) for rank in range(4)]
    assert report["complete"]
    assert ranks_of(report["job"]["outliers"]) == [2]
    assert not findings(report)
    assert "Rank 2 had the least room" in run.text("explain")
    assert [
        row["worst_bytes"] - row["median_bytes"] for row in report["job"]["difference"]["sites"]
    ] == [300 * MIB]
    for text in run.text("report"), run.result.stderr:
        rows = [line.split() for line in text.splitlines()]
        assert [row[:4] for row in rows if "outlier" in row] == [["2", "2", "500", "MiB"]]
    by_stack = run.json("report", "--rank", 2, "--by", "stack")["devices"][0]["allocated_peak"]
    lines = [frame["line"] for frame in by_stack["allocated_by"][0]["frames"]]
    assert marked_line(SOURCE, "extra") in lines


def test_seven_ranks_also_hold_a_context_on_gpu_0(job):
    run = job("touch_first", 8, 8)
    (finding,) = run.json("report")["job"]["findings"]
    assert ranks_of(finding["processes"]) == list(range(1, 8))
    for text in run.text("report"), run.text("explain"), run.result.stderr:
        assert "7 ranks also hold a context on GPU 0 (ranks 1-7)" in text


def test_gpu_1_was_never_used(job):
    run = job("all_on_first", 2, 2)
    assert list(findings(run.json("explain"))) == ["shared_card", "unused_gpus"]
    assert "2 ranks all work on GPU 0" in run.text("report")
    assert "GPU 1 was never used" in run.text("report")
    assert not findings(run.json("report", "--rank", 0))
    assert "unused_gpus" not in findings(run.json("report", "--device", 0))


def test_a_lone_process_that_fills_one_card_hears_of_the_other(record):
    run = record(built_program("launch/allocate"), 20_000, options=["--gpus", 2], status=3)
    assert "GPU 1 was never used" in run.result.stderr
    assert list(findings(run.json("explain"))) == ["unused_gpus"]
    assert not findings(vramtrace_json("explain", run.traces[0]))


def test_two_cards_that_are_both_called_gpu_0_stay_apart(job):
    report = job("own_visible_device", 2, 2).json("report")
    assert [row["device"] for row in report["devices"]] == [0, 0]
    assert [ranks_of(card["users"]) for card in report["job"]["cards"]] == [[0], [1]]
    assert not findings(report)


def test_mpirun_starts_a_run_for_each_rank(mpirun, tmp_path):
    each = [VRAMTRACE, "run", "-o", tmp_path, "--simulate", "t4", "--gpus", 3, "--"]
    command = [*mpirun, "-n", 3, *each, built_program("ranks/rank"), "uneven"]
    run_program(*command)
    report = vramtrace_json("report", tmp_path)
    assert ranks_of(report["devices"]) == [0, 1, 2]
    assert (report["job"]["worst"]["rank"], report["job"]["missing_ranks"]) == (2, [])
    assert "--force" in run_program(*command, status=2).stderr


def test_torchrun_with_the_device_set_too_late(record, torch_python):
    torchrun = [torch_python, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    run = record(*torchrun, SCRIPT, capacity=8 * GIB, options=["--gpus", 3], status=1)
    explanation = run.json("explain")
    (oom,) = explanation["ooms"]
    assert (oom["rank"], oom["site"]["line"]) == (0, marked_line(SCRIPT, "request"))
    assert "own_ranks" in [finding["kind"] for finding in oom["findings"]]
    assert "set_device" in [fix["kind"] for fix in oom["fixes"]]
    assert explanation["job"]["failures"][0]["rank"] == 0
    stray = findings(explanation)["stray_contexts"]
    assert stray["bytes"] == oom["ledger"]["other_processes_bytes"]
    assert f"{SCRIPT.name}:{marked_line(SCRIPT, 'stray')}" in stray["text"]
    for text in run.text("explain"), run.result.stderr:
        assert "Rank 0 failed first: it ran out of memory" in text
        assert "1 rank also holds a context on GPU 0" in text
        assert "GPU 2 was never used" in text
