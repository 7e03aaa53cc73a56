"""One rank under --world-size, against the same rank of a job whose ranks all run."""

import json

import pytest

from support import PROGRAMS, vramtrace

SCRIPTS = PROGRAMS / "ranks"
# The ranks meet in a file, and Gloo's connections stay on the loopback interface.
EVERY_RANK = """
for rank in $(seq 0 $((WORLD_SIZE - 1))); do RANK=$rank LOCAL_RANK=$rank "$@" & done; wait
"""


def simulate(*words, env=None, **settings):
    env = (env or {}) | {"PYTORCH_NVML_BASED_CUDA_CHECK": 1}  # So that a script can still fork.
    return vramtrace("run", "--no-record", "--simulate", "h100", *words, env=env, **settings)


def reports(result):
    lines = [json.loads(line) for line in result.stdout.splitlines() if line.startswith('{"')]
    merged = {}
    for report in lines:
        merged.setdefault(report["rank"], {}).update(report)
    return merged


@pytest.fixture
def whole_job(tmp_path):
    def run(size, *command):
        env = {"WORLD_SIZE": size, "MEETING": tmp_path / "meeting", "GLOO_SOCKET_IFNAME": "lo"}
        env |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 29500, "OMP_NUM_THREADS": 1}
        result = simulate("--gpus", size, "--", "sh", "-c", EVERY_RANK, "sh", *command, env=env)
        assert len(reports(result)) == size, result.stderr
        return reports(result)

    return run


def alone(size, rank, *command):
    (report,) = reports(simulate("--world-size", size, "--rank", rank, "--", *command)).values()
    assert report["sockets"] == 0
    return report


def assert_same(one, real):
    """When a segment can be reused depends on NCCL's watchdog, so real ranks differ too."""
    print(one, real, sep="\n")
    for key, value in real.items():
        if isinstance(value, dict):
            assert one[key]["allocated"] == value["allocated"], key
            assert one[key]["reserved"] == pytest.approx(value["reserved"], rel=0.1), key
        elif key != "sockets":
            assert one[key] == value, key


@pytest.mark.parametrize(
    ("python", "size", "rank"), [("torch_python", 4, 3), ("torch_cuda12_python", 2, 0)]
)
def test_ddp_fsdp_and_tensor_parallelism(request, whole_job, python, size, rank):
    command = request.getfixturevalue(python), SCRIPTS / "parallel.py", "apart"
    real = whole_job(size, *command)[rank]
    assert {"ddp", "fsdp", "sharded", "tensor_parallel"} <= set(real)
    assert_same(alone(size, rank, *command), real)


def test_deepspeed_from_its_own_launcher(whole_job, heavy_python):
    script = SCRIPTS / "zero.py", 1, 2, 3
    job = whole_job(2, heavy_python, *script)
    launcher = heavy_python.with_name("deepspeed"), "--num_gpus", 2
    assert_same(alone(2, 1, *launcher, *script), job[1])


def test_accelerates_launcher(heavy_python):
    launcher = heavy_python.with_name("accelerate"), "launch", "--multi_gpu", "--num_processes", 8
    report = alone(256, 9, *launcher, SCRIPTS / "zero.py", 3)
    assert (report["rank"], report["size"], report["device"]) == (9, 256, 1)


def test_a_script_that_spawns_its_ranks(torch_python):
    command = "--", torch_python, SCRIPTS / "spawned.py"
    result = simulate("--world-size", 4, "--rank", 2, *command, 4)
    assert [(told["device"], told["message"]) for told in reports(result).values()] == [(2, None)]
    assert "broadcast_object_list got nothing" in result.stderr

    refusal = simulate("--world-size", 16, *command, 8, status=1)
    assert "asks for world_size=8, but --world-size is 16" in refusal.stderr
