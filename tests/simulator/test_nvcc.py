"""Programs as nvcc builds them by default, against NVIDIA's headers and libraries."""

import shutil
import sys

import pytest

from support import PROGRAMS, run_program

SOURCE = PROGRAMS / "simulator" / "compiled.cu"
LIBRARIES = "-lcublas", "-lcublasLt", "-lcufft", "-lcurand", "-lcusolver", "-lcusparse"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    if not shutil.which("nvcc") or "release 13" not in run_program("nvcc", "--version").stdout:
        pytest.skip("CUDA 13's nvcc is not on PATH")

    def run(*flags):
        program = tmp_path_factory.mktemp("nvcc") / "compiled"
        run_program("nvcc", *flags, SOURCE, "-o", program, *LIBRARIES)
        return program

    return run


@pytest.fixture(scope="module")
def program(build):
    return build()


@pytest.fixture(scope="module")
def compressed(build):
    """As PyTorch is built, and with no PTX."""
    flags = "-Xfatbin", "-compress-all", "--default-stream", "per-thread"
    return build("-gencode", "arch=compute_86,code=sm_86", *flags)


@pytest.fixture(scope="module")
def linked(build):
    return build("-rdc=true")


@pytest.mark.parametrize("scenario", ["variables", "copies", "blas", "fourier", "random_numbers"])
def test_scenario(simulate, program, scenario):
    result = simulate(program, scenario)
    assert (result.stdout, result.stderr) == ("", "")


@pytest.mark.parametrize("scenario", ["variables", "copies"])
def test_with_compressed_code_and_a_stream_for_each_thread(simulate, compressed, scenario):
    result = simulate(compressed, scenario, gpu="a40")
    assert (result.stdout, result.stderr) == ("", "")


@pytest.mark.parametrize(
    ("scenario", "reasons"),
    [
        ("launches", ["1 x 65536 x 1", "launch bounds allow 128", "may have 8192", "registers"]),
        ("graphs", ["1 x 65536 x 1"]),
    ],
)
def test_each_refused_launch_is_explained(simulate, program, scenario, reasons):
    result = simulate(program, scenario)
    lines = result.stderr.splitlines()
    assert result.stdout == ""
    assert len(lines) == len(reasons)
    assert all(reason in line for reason, line in zip(reasons, lines))


@pytest.mark.parametrize(
    ("built", "gpu", "answer"),
    [
        ("program", "b200", "cudaSuccess 75"),
        ("program", "v100", "cudaSuccess 75"),
        ("compressed", "l4", "cudaSuccess 86"),
        ("compressed", "a100-40gb", "cudaErrorNoKernelImageForDevice 0"),
        ("compressed", "h100", "cudaErrorNoKernelImageForDevice 0"),
    ],
)
def test_a_card_takes_the_code_that_suits_it(simulate, request, built, gpu, answer):
    result = simulate(request.getfixturevalue(built), "architecture", gpu=gpu)
    assert result.stdout == f"{answer}\n"
    assert ("not built for it" in result.stderr) == ("Error" in answer)


@pytest.mark.parametrize(
    ("scenario", "note"),
    [
        ("solver", "64 MiB from cusolverDnDgetrf_bufferSize is the simulated GPU's estimate"),
        ("sparse", "assumed the most entries that cusparseSpGEMM could find, 25000"),
    ],
)
def test_a_size_that_is_not_nvidias_is_noted(record, program, scenario, note):
    run = record(program, scenario)
    assert run.result.stdout == ""
    assert note in " ".join(run.text("report").split())


def test_variables_that_do_not_fit_fail_the_kernels_first_launch(record, program):
    explained = record(program, "variables", capacity="200MiB").json("explain")["ooms"][0]
    assert explained["call"] == "cudaLaunchKernel"
    assert explained["site"]["function"].startswith("plain")


@pytest.mark.parametrize("gpu", ["t4", "h100"])
def test_separately_compiled_code_runs_on_a_newer_card_too(simulate, linked, gpu):
    assert simulate(linked, "variables", gpu=gpu).stdout == ""


def test_a_stack_frame_counts_where_ptx_is_compiled(simulate, program):
    assert simulate(program, "local_memory", gpu="h100").stdout == ""


@pytest.mark.parametrize("kind", ["cubin", "fatbin", "ptx"])
@pytest.mark.usefixtures("build")
def test_a_file_of_code_is_loaded_only_if_it_is_whole(simulate, tmp_path, kind):
    script = """if True:
        from ctypes import CDLL, byref, c_size_t, c_void_p
        import sys
        driver, module, size = CDLL("libcuda.so.1"), c_void_p(), c_size_t()
        CDLL("libcudart.so.13").cudaFree(None)
        print(*(driver.cuModuleLoad(byref(module), path.encode()) for path in sys.argv[1:]))
        driver.cuModuleGetGlobal_v2(None, byref(size), module, b"table")
        print(size.value)"""
    source, whole, cut = tmp_path / "table.cu", tmp_path / "whole", tmp_path / "cut"
    source.write_text("__device__ float table[1000];")
    run_program("nvcc", f"-{kind}", source, "-o", whole)
    cut.write_bytes(whole.read_bytes()[:100])
    result = simulate(sys.executable, "-c", script, tmp_path / "missing", cut, whole)
    assert result.stdout.split() == ["301", "200", "0", "4000"]
