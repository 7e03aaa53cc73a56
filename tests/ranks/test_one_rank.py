"""--world-size. tests/heavy/test_world_size.py holds it against jobs whose ranks all run."""

import pytest

from support import PROGRAMS, built_program, vramtrace, vramtrace_json

SIMULATED = "--simulate", "h100"


@pytest.fixture
def job(record, torch_python):
    """Left alone, this launcher would wait for 127 more machines."""
    torchrun = torch_python, "-m", "torch.distributed.run", "--nnodes=128", "--nproc-per-node=8"
    script = PROGRAMS / "ranks" / "parallel.py"
    options = "--world-size", 1024, "--rank", 11
    return record(*torchrun, "--master-addr=127.0.0.1", script, gpu="h100", options=options)


def test_torchrun_starts_only_the_chosen_rank(job):
    told = job.printed()
    assert (told["rank"], told["size"], told["device"], told["sockets"]) == (11, 1024, 3, 0)
    assert len(job.traces) == 1


def test_the_absent_ranks_answer_alike(job):
    assert job.printed()["exchanges"] == [
        ["same"] * 1024,
        [3 * 1024, 4 * 1024],
        [5, 6] * 1024,
        [7] * 1024,
        "gloo",
    ]


def test_sharding_saves_the_optimizers_state(job):
    told = job.printed()
    weights = 4 * (3 * 2 * 1024 * 2048 + 1024 * 1001)
    for way in "fsdp", "sharded", "tensor_parallel":
        assert told[way]["allocated"] < told["ddp"]["allocated"] - 2 * weights


def test_the_report_names_the_rank_and_misses_no_other(job):
    report = " ".join(job.text("report").split())
    assert "rank 11 of 1,024, run alone" in report
    assert "never used" not in report
    assert job.json("report")["job"]["missing_ranks"] == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--world-size", 2], "0 2 0 2 2"),
        (["--world-size", 20, "--rank", 19], "19 20 3 8 8"),
        (["--world-size", 20, "--rank", 18, "--gpus", 4], "18 20 2 4 4"),
    ],
)
def test_the_program_gets_a_launchers_variables(options, expected):
    words = "echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $VRAMTRACE_SIM_GPUS"
    result = vramtrace("run", "--no-record", *SIMULATED, *options, "--", "sh", "-c", words)
    assert result.stdout.strip() == expected


def test_fit_gives_every_trial_the_world():
    share = f"exec {built_program('launch/allocate')} $(({{}} * 1024 / WORLD_SIZE))"
    largest = [
        vramtrace_json("fit", *SIMULATED, "--world-size", size, "--", "sh", "-c", share)["largest"]
        for size in (1, 8)
    ]
    assert largest[1] // 8 == largest[0] > 0


@pytest.mark.parametrize("command", ["run", "fit"])
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--world-size", 2, "--", "true"], "add --simulate"),
        ([*SIMULATED, "--rank", 1, "--", "true"], "--rank picks the rank that --world-size"),
        ([*SIMULATED, "--world-size", 0, "--", "true"], "from 1 to 1024"),
        ([*SIMULATED, "--world-size", 1025, "--", "true"], "from 1 to 1024"),
        ([*SIMULATED, "--world-size", 4, "--rank", 4, "--", "true"], "from 0 to 3"),
        ([*SIMULATED, "--world-size", 4, "--", "mpirun", "true"], "leave out mpirun"),
    ],
)
def test_bad_usage(command, words, complaint, tmp_path):
    assert complaint in vramtrace(command, *words, "{}", status=2, cwd=tmp_path).error_line()
