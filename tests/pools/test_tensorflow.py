"""TensorFlow's BFC allocator, against tf.config.experimental.get_memory_info."""

import re

import pytest

from support import MIB, PROGRAMS, marked_line, vramtrace

STEPS = PROGRAMS / "pools" / "tensorflow_steps.py"
ON_THE_CPU = {
    "CUDA_VISIBLE_DEVICES": "",
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
    "TF_CPU_BFC_MEM_LIMIT_IN_MB": 256,
}
TOO_LARGE = 300_000_004


@pytest.fixture
def on_cpu(record, tensorflow_python):
    return record(tensorflow_python, STEPS, "CPU:0", TOO_LARGE, env=ON_THE_CPU)


def test_on_the_cpu_the_peak_is_tensorflows_own(on_cpu):
    device = on_cpu.device()
    assert device["name"] == "CPU"
    assert device["peak_allocated_bytes"] == on_cpu.printed()["peak"]


def test_an_executors_allocations_name_the_line_that_waits(on_cpu):
    sites = on_cpu.device()["sites"]
    assert [site["line"] for site in sites] == [
        marked_line(STEPS, "step"),
        marked_line(STEPS, "weights"),
    ]
    assert all(site["file"] == str(STEPS) for site in sites)


def test_a_failure_has_its_limit_and_line(on_cpu):
    assert "refused" in on_cpu.result.stdout
    (oom,) = on_cpu.json("explain")["ooms"]
    assert (oom["cause"], oom["limit_bytes"]) == ("limit", 256 * MIB)
    assert (oom["request_bytes"], oom["needed_bytes"]) == (TOO_LARGE, 300_000_256)
    (in_use,) = re.findall(r"\bInUse: +([\d.]+)MiB", on_cpu.result.stderr)
    assert f"{oom['ledger']['allocated_bytes'] / MIB:.2f}" == in_use
    assert oom["site"]["line"] == marked_line(STEPS, "request")


def test_a_growing_pool_returns_regions_to_make_room(record, tensorflow_python):
    """The last request fits only once the allocator has collected its idle regions."""
    env = {"TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    run = record(tensorflow_python, STEPS, "GPU:0", 200 * MIB, 400 * MIB, capacity="1GiB", env=env)
    device = run.device()
    assert device["ooms"] == 0
    assert device["peak_allocated_bytes"] == run.printed()["peak"]
    events = vramtrace("export", run.folder, "--format", "csv", "-o", "-").stdout
    assert ",segment_free," in events
    assert "preallocated" not in [finding["kind"] for finding in device["findings"]]
