"""Builds and libraries that run unmodified on the simulated GPU, and operators on every card."""

import json
import re
import shutil

import pytest

from support import MIB, PROGRAMS, ROOT, marked_line, run_program, vramtrace

SCRIPTS = PROGRAMS / "simulator"
PROFILES = re.findall(r'\{"([\w-]+)", "', (ROOT / "include" / "gpu_profiles.h").read_text())

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(sorter CXX CUDA)
        add_library(sorting SHARED sorting.cu scale.cu)
        set_target_properties(sorting PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        add_executable(sorter main.cu)
        target_link_libraries(sorter sorting)""",
    "scale.cu": "__device__ int scales[8 << 20];",
    "sorting.cu": """
        #include <thrust/device_vector.h>
        #include <thrust/sort.h>
        extern __device__ int scales[8 << 20];
        __global__ void scale(int *keys) { keys[threadIdx.x] *= scales[threadIdx.x]; }
        void sort_keys() {
            thrust::device_vector<int> keys(16 << 20);
            scale<<<1, 32>>>(keys.data().get());
            thrust::sort(keys.begin(), keys.end());
        }""",
    "main.cu": """
        #include <cstdio>
        void sort_keys();
        int main() {
            size_t before, after, total;
            cudaMemGetInfo(&before, &total);
            sort_keys();
            cudaMemGetInfo(&after, &total);
            printf("%zu\\n", (before - after) >> 20);
            return cudaGetLastError();
        }""",
}


@pytest.mark.parametrize("gpu", PROFILES)
def test_operators(torch_python, torch_cuda12_python, gpu):
    python = torch_cuda12_python if gpu in ("p100", "v100") else torch_python
    result = vramtrace(
        "run", "--no-record", "--simulate", gpu, "--", python, SCRIPTS / "operators.py"
    )
    assert json.loads(result.stdout)["failures"] == {}
    assert "does not implement" not in result.stderr


def test_a_cmake_project_with_thrust_in_a_library(record, tmp_path):
    if not (shutil.which("cmake") and shutil.which("nvcc")):
        pytest.skip("cmake or nvcc is not on PATH")
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    run_program("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-DCMAKE_BUILD_TYPE=Release")
    run_program("cmake", "--build", tmp_path / "build")
    run = record(tmp_path / "build" / "sorter", gpu="rtx4090")
    assert 32 <= int(run.result.stdout) <= 34
    # A radix sort takes a second copy of the keys.
    assert 128 * MIB < run.device()["peak_allocated_bytes"] < 140 * MIB


def test_numba(record, heavy_python):
    script = SCRIPTS / "numba_kernels.py"
    run = record(heavy_python, script, gpu="t4")
    told = run.printed()
    assert (told["size"], told["local"]) == (8 << 20, 320 * MIB)
    assert "CUDA_ERROR_INVALID_VALUE" in told["error"]
    (site,) = run.device()["sites"]
    assert (site["line"], site["bytes"]) == (marked_line(script, "values"), 32 * MIB)


def test_cupy(record, cupy_python, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("CuPy needs the toolkit's NVRTC and headers")
    script = PROGRAMS / "pools" / "cupy_libraries.py"
    run = record(cupy_python, script, gpu="l40s", env={"CUPY_CACHE_DIR": tmp_path})
    told = run.printed()
    assert told["shapes"] == [[2048], [2048], [2048, 1025], [2048]]
    assert told["table"] == 64 * MIB
    assert run.device()["peak_reserved_bytes"] == told["reserved"]
    assert "does not implement" not in run.result.stderr


def test_fused_attention_meets_the_grids_limit(torch_cuda12_python):
    """As on hardware, in pytorch/pytorch#146704. Later versions choose another kernel."""
    script = """if True:
        import torch
        for batch in 65535, 65536:
            query = torch.empty(batch, 1, 16, 32, dtype=torch.half, device="cuda")
            print(len(torch.nn.functional.scaled_dot_product_attention(query, query, query)))"""
    simulated = "run", "--no-record", "--simulate", "a100-80gb", "--"
    result = vramtrace(*simulated, torch_cuda12_python, "-c", script, status=1)
    assert result.stdout == "65535\n"
    assert "CUDA error: invalid configuration argument" in result.stderr
