import shutil
import sys

import pytest

from support import BUILD, VRAMTRACE, built_program, run_program, vramtrace, vramtrace_json


def checks(*words, status=0):
    document = vramtrace_json("doctor", *words, status=status)
    return {check["subject"]: (check["status"], check["text"]) for check in document["checks"]}


def test_describes_the_driver_and_its_gpus():
    simulated = ["run", "--no-record", "--simulate", "t4", "--gpus", 2, "--capacity", "3GiB"]
    text = vramtrace(*simulated, VRAMTRACE, "doctor", "true").stdout
    assert "GPU 1: Tesla T4" in text
    assert "3.00 GiB" in text


def test_without_a_gpu_it_points_to_the_simulator():
    text = vramtrace("doctor", "true", env={"CUDA_VISIBLE_DEVICES": ""}).stdout
    assert "only with --simulate" in text


def test_a_command_without_its_libraries_fails(tmp_path):
    lone = shutil.copy(VRAMTRACE, tmp_path)
    assert "libvramtrace.so is missing" in run_program(lone, "doctor", "true", status=1).stdout
    refusal = run_program(lone, "run", "true", cwd=tmp_path, status=2).error_line()
    assert "libvramtrace.so is missing" in refusal


def test_a_path_that_the_loader_cannot_use_fails(tmp_path):
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, tmp_path / "a:b" / part, symlinks=True)
    moved = tmp_path / "a:b" / "bin" / "vramtrace"
    assert "without : or ;" in run_program(moved, "doctor", "true", status=1).stdout
    assert "without : or ;" in run_program(moved, "run", "true", status=2).error_line()


def test_a_profilers_nvtx_injection_is_pointed_out():
    text = vramtrace("doctor", "true", env={"NVTX_INJECTION64_PATH": "/opt/profiler.so"}).stdout
    assert "ranges go to /opt/profiler.so" in text


def test_a_python_with_pytorch(torch_python):
    found = checks(torch_python)
    assert found["python"][0] == found["pytorch"][0] == "ok"
    assert "for CUDA 1" in found["pytorch"][1]


def test_a_pytorch_without_cuda(tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch" / "__init__.py").touch()
    (tmp_path / "torch" / "version.py").write_text("__version__ = '2.5.1+cpu'\ncuda = None\n")
    text = vramtrace("doctor", sys.executable, env={"PYTHONPATH": tmp_path}).stdout
    assert "2.5.1+cpu is built without CUDA" in text


def test_a_python_that_does_not_start_is_not_called_old(tmp_path):
    found = checks(shutil.copy(shutil.which("false"), tmp_path / "python"))
    assert "check that it starts" in found["python"][1]
    assert "pytorch" not in found


def test_a_debug_file_gives_line_numbers(tmp_path):
    program, debug = shutil.copy(built_program("launch/allocate"), tmp_path), tmp_path / "a.dbg"
    run_program("objcopy", "--only-keep-debug", program, debug)
    run_program("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    assert checks(program)["lines"][0] == "ok"
    debug.unlink()
    assert checks(program)["lines"][0] == "limited"


def test_binaries(tmp_path):
    found = checks(built_program("launch/allocate"))
    assert found["program"][0] == found["lines"][0] == "ok"

    static = tmp_path / "static"
    run_program("cc", "-static", "-xc", "-", "-o", static, stdin="int main(void) { return 0; }")
    found = checks(static, status=1)
    assert "linked statically" in found["program"][1]
    assert "-g" in found["lines"][1]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
@pytest.mark.parametrize(("runtime", "stripped"), [("static", "limited"), ("shared", "ok")])
def test_a_stripped_static_runtime_is_recognised(tmp_path, runtime, stripped):
    source = "int cudaFree(void *); int main(void) { return cudaFree(0); }"
    (tmp_path / "main.c").write_text(source)
    run_program("nvcc", "-cudart", runtime, "main.c", cwd=tmp_path)
    assert checks(tmp_path / "a.out")["program"][0] == "ok"
    run_program("strip", tmp_path / "a.out")
    assert checks(tmp_path / "a.out")["program"][0] == stripped


def test_a_missing_program_gets_one_line():
    assert "cannot find" in vramtrace("doctor", "pythn", status=2).error_line()
