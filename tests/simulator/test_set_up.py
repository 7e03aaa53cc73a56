"""Choosing cards, substituting the libraries, and what a program is told when it cannot run."""

import fcntl
import json
import os
import re
import sys
from pathlib import Path

import pytest

from support import GIB, MIB, PROGRAMS, ROOT, SIMULATOR, run_program, vramtrace

CARDS = sys.executable, PROGRAMS / "simulator" / "cards.py"
# What each card is sold as, in GB.
SOLD = {
    "p100": 16,
    "v100": 16,
    "t4": 16,
    "l4": 24,
    "a10g": 24,
    "a40": 48,
    "l40s": 48,
    "a100-40gb": 40,
    "a100-80gb": 80,
    "h100": 80,
    "h200": 141,
    "b200": 180,
    "rtx3060": 12,
    "rtx3090": 24,
    "rtx4090": 24,
    "rtx5090": 32,
}


@pytest.fixture
def cards(simulate):
    return lambda **settings: json.loads(simulate(*CARDS, **settings).stdout)


@pytest.mark.parametrize("gpu", SOLD)
def test_a_profile_is_its_card_and_is_documented(cards, gpu):
    found = cards(gpu=gpu.upper())
    (device,), (card,) = found["devices"], found["cards"]
    assert gpu.split("-")[0] in device["name"].lower().replace(" ", "")
    assert 0.9 * SOLD[gpu] * GIB < device["total"] <= SOLD[gpu] * GIB
    context = card["processes"][0][1] // MIB - 10
    row = rf"\| `{gpu}` \|.*\| {device['total'] // MIB:,}\*? \| {context} \|"
    assert re.search(row, (ROOT / "docs" / "simulator.md").read_text())


def test_visible_devices_reorder_cuda_and_not_nvml(cards):
    options = "--gpus", 3, "--capacity", "2GiB"
    uuids = [card["uuid"] for card in cards(options=options)["cards"]]
    assert len(set(uuids)) == 3

    env = {"CUDA_VISIBLE_DEVICES": f"2,{uuids[0][:8]},7,1", "VRAMTRACE_SIM_CONTEXT": "50MiB"}
    found = cards(options=options, env=env)
    assert [device["uuid"] for device in found["devices"]] == [uuids[2], uuids[0]]
    assert found["devices"][0]["total"] == 2 * GIB
    assert [card["processes"] for card in found["cards"]] == [[], [], [[found["pid"], 60 * MIB]]]
    assert cards(env={"CUDA_VISIBLE_DEVICES": ""})["devices"] is None


def test_nvml_can_be_missing_or_show_foreign_pids(cards):
    missing = cards(env={"VRAMTRACE_SIM_NVML": "missing"})
    assert missing["devices"]
    assert missing["cards"] is None
    foreign = cards(env={"VRAMTRACE_SIM_NVML": "foreign-pids"})
    ((pid, _),) = foreign["cards"][0]["processes"]
    assert pid != foreign["pid"]


@pytest.mark.parametrize(
    ("options", "advice"), [(["t5"], ", ".join(SOLD)), (["t4", "--gpus", 17], "from 1 to 16")]
)
def test_a_bad_option_gets_one_line(options, advice):
    assert (
        advice
        in vramtrace(
            "run", "--no-record", "--simulate", *options, "--", "true", status=2
        ).error_line()
    )


@pytest.mark.parametrize(
    ("setting", "advice"), [("GPU", "a100-80gb"), ("GPUS", "from 1 to 16"), ("CAPACITY", "16GiB")]
)
def test_a_bad_variable_gets_one_line_and_no_device(setting, advice):
    result = run_program(
        *CARDS, env={"LD_LIBRARY_PATH": SIMULATOR, f"VRAMTRACE_SIM_{setting}": "x"}
    )
    (line,) = result.stderr.splitlines()
    assert advice in line
    assert json.loads(result.stdout)["devices"] is None


def test_a_state_file_with_other_contents_is_left_alone(simulate, tmp_path):
    notes = tmp_path / "notes"
    notes.write_text("mine")
    assert "to itself" in simulate(*CARDS, env={"VRAMTRACE_SIM_STATE": notes}).stderr
    assert notes.read_text() == "mine"


def test_a_process_that_is_joining_is_not_charged_for_one_that_has_ended(cards, tmp_path):
    env = {"VRAMTRACE_SIM_STATE": tmp_path / "cards"}
    cards(env=env)
    with (tmp_path / "cards").open("r+b") as state:
        fcntl.lockf(state, fcntl.LOCK_EX, 1)  # Claims the first row, and has yet to clear it.
        found = cards(env=env)
    assert [pid for pid, _ in found["cards"][0]["processes"]] == [found["pid"]]


def test_libraries_are_substituted_wherever_they_are_sought(simulate):
    script = """
import ctypes
before = open("/proc/self/maps").read()
assert "libcuda" not in before and "libcublas" not in before
for name in "libcudart.so.12.8.90", "libcudart-9335f6a2.so.12", "libcudart.so.13":
    version = ctypes.c_int()
    runtime = ctypes.CDLL(f"/nowhere/{name}")
    assert runtime.cudaRuntimeGetVersion(ctypes.byref(version)) == runtime.cudaFree(None) == 0
    print(version.value // 1000)
assert not hasattr(ctypes.CDLL(None), "cuInit")
"""
    assert simulate(sys.executable, "-c", script).stdout.split() == ["12", "12", "13"]


@pytest.mark.parametrize(
    ("library", "call"),
    [
        ("libcuda.so.1", "cuGraphicsMapResources"),
        ("libcudart.so.13", "cudaGraphicsMapResources"),
        ("libnvidia-ml.so.1", "nvmlDeviceSetPersistenceMode"),
        ("libcublas.so.12", "cublasXtCreate"),
        ("libcublasLt.so.13", "cublasLtLoggerOpenFile"),
        ("libcudnn.so.9", "cudnnPoolingForward"),
        ("libcufft.so.12", "cufftXtSetGPUs"),
        ("libcupti.so.13", "cuptiGetContextId"),
        ("libcurand.so.10", "curandGetDirectionVectors32"),
        ("libcusolver.so.12", "cusolverRfCreate"),
        ("libcusparse.so.12", "cusparseSpMMOp"),
        ("libnccl.so.2", "ncclCommShrink"),
    ],
)
def test_an_unimplemented_call_fails_by_name(simulate, library, call):
    script = f"import ctypes; call = ctypes.CDLL({library!r}).{call}; assert call() and call()"
    (line,) = simulate(sys.executable, "-c", script).stderr.splitlines()
    assert f"does not implement {call};" in line


def test_an_unimplemented_call_is_the_runtimes_last_error(simulate):
    script = """if True:
        import ctypes
        runtime = ctypes.CDLL("libcudart.so.13")
        print(runtime.cudaGraphicsMapResources(), runtime.cudaGetLastError())"""
    assert simulate(sys.executable, "-c", script).stdout.split() == ["801", "801"]


def test_a_call_that_has_no_status_to_fail_with_gives_its_answer(simulate):
    script = """if True:
        import ctypes
        blas, light = ctypes.CDLL("libcublas.so.12"), ctypes.CDLL("libcublasLt.so.12")
        print(blas.cublasGetCudartVersion() // 1000, light.cublasLtGetCudartVersion() // 1000)
        print(ctypes.CDLL("libcudnn.so.9").cudnnGetMaxDeviceVersion())
        for call in light.cublasLtGetStatusName, light.cublasLtGetStatusString:
            call.restype = ctypes.c_char_p
            print(call(3).decode())"""
    printed = simulate(sys.executable, "-c", script).stdout.split()
    assert printed == ["12", "12", "900", *["CUBLAS_STATUS_ALLOC_FAILED"] * 2]


def test_a_child_graph_that_allocates_is_refused_by_name(simulate):
    script = """if True:
        from ctypes import CDLL, byref, c_size_t, c_void_p
        driver, own = CDLL("libcuda.so.1"), c_void_p(2)
        child, parent, unused = c_void_p(), c_void_p(), byref(c_void_p())
        CDLL("libcudart.so.13").cudaFree(None), driver.cuStreamBeginCapture_v2(own, 0)
        driver.cuMemAllocAsync(unused, c_size_t(512), own)
        driver.cuStreamEndCapture(own, byref(child)), driver.cuGraphCreate(byref(parent), 0)
        print(driver.cuGraphAddChildGraphNode(unused, parent, None, c_size_t(0), child))"""
    result = simulate(sys.executable, "-c", script)
    assert result.stdout == "801\n"
    assert "does not implement a child graph that allocates" in result.stderr


def test_a_card_is_in_no_fabric(simulate):
    script = """if True:
        import ctypes, struct
        nvml, card = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
        nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(card))
        version_2 = ctypes.create_string_buffer(struct.pack("I", 2 << 24 | 36) + b"x" * 36, 40)
        print(nvml.nvmlDeviceGetGpuFabricInfoV(card, version_2), version_2.raw[4:].hex())"""
    assert simulate(sys.executable, "-c", script).stdout.split() == ["0", "00" * 32 + "78" * 4]


def test_an_unimplemented_call_leaves_a_note_in_the_trace(record):
    script = "import ctypes; ctypes.CDLL('libcufft.so.12').cufftXtSetGPUs()"
    report = " ".join(record(sys.executable, "-c", script).text("report").split())
    assert "does not implement cufftXtSetGPUs. The call failed" in report


def test_entry_points_are_looked_up_as_in_nvidias_driver():
    real = next(
        Path(os.environ.get("VRAMTRACE_TEST_NVIDIA", "/nonexistent"), "driver").rglob(
            "libcuda.so.1"
        ),
        None,
    )
    if not real:
        pytest.skip(
            "NVIDIA's driver library is not installed; `scripts/setup nvidia` needs micromamba"
        )
    ours = SIMULATOR / "libcuda.so.1"
    exports = re.findall(r" (cu[A-Z]\w+)", run_program("nm", "-D", "--defined-only", ours).stdout)
    script = PROGRAMS / "simulator" / "look_ups.py"
    expected, found = (
        json.loads(run_program(sys.executable, script, library, stdin=" ".join(exports)).stdout)
        for library in (real, ours)
    )
    assert expected["cuMemAlloc 12000 0"] == [0, 0, "cuMemAlloc_v2", "cuMemAlloc_v2"]
    assert {key: answer for key, answer in found.items() if answer != expected[key]} == {}
