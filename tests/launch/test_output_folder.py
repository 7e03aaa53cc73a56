"""The ranks of one launch share a folder, and no other launch does."""

import pytest

from support import VRAMTRACE, built_program, run_program, vramtrace, vramtrace_json

LAUNCHERS = {
    "srun": lambda rank, launch: {
        "SLURM_JOB_ID": 81,
        "SLURM_STEP_ID": launch,
        "SLURM_PROCID": rank,
        "SLURM_NTASKS": 2,
        "SLURM_STEP_NUM_TASKS": 2,
    },
    "open mpi": lambda rank, launch: {
        "OMPI_COMM_WORLD_RANK": rank,
        "OMPI_COMM_WORLD_SIZE": 2,
        "PMIX_NAMESPACE": 1000 + launch,
    },
    # These two give a second launch the very same environment.
    "mpich": lambda rank, _: {"MPI_LOCALRANKID": rank, "PMI_RANK": rank, "PMI_SIZE": 2},
    "torchrun": lambda rank, _: {"TORCHELASTIC_RUN_ID": "none", "RANK": rank, "WORLD_SIZE": 2},
}


def run(folder, *options, mib=64, **arguments):
    program = built_program("launch/allocate")
    return vramtrace("run", "-o", folder, "--simulate", "t4", *options, program, mib, **arguments)


def peaks(folder):
    devices = vramtrace_json("report", folder)["devices"]
    return [device["peak_allocated_bytes"] >> 20 for device in devices]


def test_another_runs_traces_are_kept_unless_forced(tmp_path):
    run(tmp_path, mib=64)
    (tmp_path / "notes.txt").write_text("mine")
    assert "--force" in run(tmp_path, mib=128, status=2).error_line()
    assert peaks(tmp_path) == [64]
    run(tmp_path, "--force", mib=128)
    assert peaks(tmp_path) == [128]
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("mistake", [["pythn"], ["--simulate", "t5", "true"]])
def test_force_removes_nothing_for_a_run_that_cannot_start(tmp_path, mistake):
    run(tmp_path)
    vramtrace("run", "-o", tmp_path, "--force", *mistake, status=2)
    assert peaks(tmp_path) == [64]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_one_run_for_each_rank(tmp_path, launcher):
    variables = LAUNCHERS[launcher]
    run(tmp_path, mib=10, env=variables(0, 1))
    late = run(tmp_path, mib=22, env=variables(1, 1))
    assert peaks(tmp_path) == [10, 22]
    assert "22 MiB" in late.stderr
    assert "recorded 1 process" in late.stderr

    for rank in (0, 1):
        run(tmp_path, env=variables(rank, 2), status=2)
    for rank in (1, 0):
        run(tmp_path, "--force", mib=30 + 2 * rank, env=variables(rank, 2))
    assert peaks(tmp_path) == [30, 32]


def test_a_shell_under_srun_holds_many_launches(tmp_path):
    shell = LAUNCHERS["srun"](0, 1) | {"SLURM_NTASKS": 1, "SLURM_STEP_NUM_TASKS": 1}
    run(tmp_path, env=shell)
    run(tmp_path, env=shell, status=2)


def test_an_elastic_restart_keeps_the_first_attempt(tmp_path):
    variables = LAUNCHERS["torchrun"](0, 1)
    run(tmp_path, mib=10, env=variables)
    run(tmp_path, mib=20, env=variables | {"TORCHELASTIC_RESTART_COUNT": 1})
    assert sorted(peaks(tmp_path)) == [10, 20]


def test_real_torchrun(tmp_path, torch_python):
    torchrun = [torch_python, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    each_rank = [VRAMTRACE, "run", "-o", tmp_path, "--simulate", "t4"]
    run_program(*torchrun, "--no-python", *each_rank, built_program("launch/allocate"), 64)
    assert [device["rank"] for device in vramtrace_json("report", tmp_path)["devices"]] == [0, 1]
