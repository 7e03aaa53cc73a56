"""The packed folder works wherever it is copied to, and its checks can fail."""

import re
import shutil

import pytest

from support import BUILD, ROOT, run_program

WITHOUT_FRAMEWORKS = "runtime", "async pool", "graph:", "capacity", "neighbour", "launch", "rules"


def pack(folder, status=0):
    make = (
        "make",
        "-C",
        ROOT,
        f"BUILD={BUILD.relative_to(ROOT) if ROOT in BUILD.parents else BUILD}",
    )
    return run_program(
        *make, "gpu-suite", f"GPU_SUITE={folder}", env={"MAKEFLAGS": ""}, status=status
    )


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    home = tmp_path_factory.mktemp("suite")
    (home / "warnings").write_text(pack(home / "packed").stderr)
    return (home / "packed").rename(home / "moved here")


def results_of(run):
    return {line[:34].strip(): line[34:43].strip() for line in run.stdout.splitlines()}


def test_it_is_small_and_needs_only_glibc(suite):
    assert sum(path.lstat().st_size for path in suite.rglob("*")) < 30_000_000
    if "needs its shared libraries" in (suite.parent / "warnings").read_text():
        pytest.skip("this system's archives of elfutils do not link")
    libraries = run_program("ldd", suite / "build" / "bin" / "vramtrace").stdout
    assert set(re.findall(r"(lib\w+)\.so\S* =>", libraries)) - {"libdl", "libpthread"} == {
        "libc",
        "libm",
    }


def test_a_rehearsal_passes(suite):
    run = run_program(suite / "run", "--rehearse", *WITHOUT_FRAMEWORKS, cwd=suite.parent)
    results = results_of(run)
    assert results["neighbour"] == results["failing launch"] == "ok"
    assert results["driver's rules: memory"] == results["driver's rules: processes"] == "ok"
    assert results["runtime: static, CUDA 13"] == "ok"
    assert results["graph: capture"] == results["capacity: async"] == results["all"] == "ok"


def test_a_wrong_figure_fails_it(suite, tmp_path):
    copy = shutil.copytree(suite, tmp_path / "copy", symlinks=True)
    program = copy / "build" / "tests" / "programs" / "tracer" / "driver_pools"
    program.rename(program.with_name("honest"))
    program.write_text('#!/bin/sh\n"$(dirname "$0")/honest" "$@" | sed "s/\\t0$/\\t1/"\n')
    program.chmod(0o755)
    result = run_program(copy / "run", "--rehearse", "nodes", env={"TMPDIR": tmp_path}, status=1)
    assert "0 ok, 1 failed" in result.stdout
    assert "the truth is" in result.stderr


def test_the_drivers_word_counts_and_no_failure_ends_the_suite(suite, tmp_path):
    copy = shutil.copytree(suite, tmp_path / "copy", symlinks=True)
    script = copy / "tests" / "programs" / "acceptance" / "on_the_card.py"
    lies = {
        '"plain": outside_pool': '"plain": 256 * MIB',
        "[residents, residents + alone - beside]": "[residents, residents]",
        '"free": free}': '"free": None}',
    }
    text = script.read_text()
    for truth, lie in lies.items():
        text = text.replace(truth, lie)
    script.write_text(text)
    names = "neighbour", "launch", "rules: memory", "Reset"
    run = run_program(copy / "run", "--rehearse", *names, env={"TMPDIR": tmp_path}, status=1)
    results = results_of(run)
    assert results["neighbour"] == results["failing launch"] == "FAILED"
    assert results["runtime: cudaDeviceReset"] != "ok"
    assert results["driver's rules: memory"] == "ok"
    assert "TypeError" in run.stderr


def test_a_driver_with_other_rules_fails_it_at_their_lines(suite, tmp_path):
    source = "int cuMemPoolTrimTo(void) { return 0; }"
    run_program("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "lazy.so", stdin=source)
    env = {"TMPDIR": tmp_path, "LD_PRELOAD": tmp_path / "lazy.so"}
    run = run_program(suite / "run", "--rehearse", "rules: memory", env=env, status=1)
    assert "departs from 1 of" in run.stdout
    assert "threshold: 67108864 in place of 33554432: HOLDS(32 * MIB);" in run.stderr


def test_it_fails_if_no_framework_could_be_checked(suite, tmp_path):
    env = {f"VRAMTRACE_TEST_{name}": "/none" for name in ("PYTHON", "JAX")} | {"TMPDIR": tmp_path}
    words = "--rehearse", "--traces", tmp_path / "traces.tar.gz", "nodes", "PyTorch", "JAX"
    run = run_program(suite / "run", *words, env=env, status=1)
    assert re.search(r"1 ok, 0 failed, \d not run; no framework was checked", run.stdout)
    assert ".vrt\n" in run_program("tar", "tf", tmp_path / "traces.tar.gz").stdout


def test_the_packed_suite_calibrates(suite, tmp_path):
    words = "--rehearse", "--profile", "l4", "--calibrate", tmp_path / "card.json", "driver"
    run = run_program(suite / "run", *words, env={"TMPDIR": tmp_path})
    assert "total_bytes: real 15,828,254,720, simulated 23,583,522,816" in run.stdout


def test_without_a_gpu_it_says_so_and_fails(suite):
    result = run_program(suite / "run", env={"CUDA_VISIBLE_DEVICES": ""}, status=1)
    assert (result.stdout, result.stderr[:21]) == ("", "There is no GPU here:")


def test_packing_spares_a_folder_that_holds_something_else(tmp_path):
    (tmp_path / "notes").touch()
    assert "name another GPU_SUITE" in pack(tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
