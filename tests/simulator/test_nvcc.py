"""Programs as nvcc builds them by default, against NVIDIA's headers and libraries."""

import shutil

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
