"""The packed folder works wherever it is copied to, and its checks can fail."""

import re
import shutil

import pytest

from support import BUILD, ROOT, run_program

WITHOUT_FRAMEWORKS = "runtime", "async pool", "graph:", "capacity"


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


def test_it_is_small_and_needs_only_glibc(suite):
    assert sum(path.lstat().st_size for path in suite.rglob("*")) < 30_000_000
    if "needs its shared libraries" in (suite.parent / "warnings").read_text():
        pytest.skip("this system's archives of elfutils do not link")
    libraries = run_program("ldd", suite / "build" / "bin" / "vramtrace").stdout
    assert set(re.findall(r"(lib\w+)\.so\S* =>", libraries)) - {"libdl", "libpthread"} == {
        "libc",
        "libm",
    }


def test_a_rehearsal_passes_and_says_what_it_left_out(suite):
    table = run_program(suite / "run", "--rehearse", *WITHOUT_FRAMEWORKS, cwd=suite.parent).stdout
    results = {line[:34].strip(): line[34:43].strip() for line in table.splitlines()}
    assert results["runtime: static, CUDA 13"] == "not run"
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


def test_without_a_gpu_it_says_so_and_fails(suite):
    result = run_program(suite / "run", env={"CUDA_VISIBLE_DEVICES": ""}, status=1)
    assert (result.stdout, result.stderr[:21]) == ("", "There is no GPU here:")


def test_packing_spares_a_folder_that_holds_something_else(tmp_path):
    (tmp_path / "notes").touch()
    assert "name another GPU_SUITE" in pack(tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
