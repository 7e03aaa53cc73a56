"""Sites in a C++ program, which is built once against a vendored copy of the toolkit's Thrust."""

import shutil

import pytest

from support import MIB, marked_line, run_program
from support.paths import PROGRAMS

SOURCE = PROGRAMS / "native" / "thrust_sites.cu"


@pytest.fixture(scope="module")
def program(nvcc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thrust")
    included = run_program(nvcc, "-M", "-x", "c++", "-include", "thrust/version.h", "/dev/null")
    version = next(word for word in included.stdout.split() if word.endswith("thrust/version.h"))
    shutil.copytree(version.removesuffix("/version.h"), folder / "third_party" / "thrust")
    flags = "-cudart", "shared", "-g", "-O2", "-I", "third_party"
    run_program(nvcc, *flags, SOURCE, "-o", "sites", cwd=folder)
    return folder / "sites"


def sites_of(run):
    found = run.json("leaks", "--at-exit")["unfreed"]
    assert [(row["bytes"], row["own"]) for row in found] == [(n * MIB, True) for n in (12, 8, 4)]
    return found


def has_frame(site, key, text):
    return any(text in (frame[key] or "") for frame in site["frames"])


def test_lines_are_the_users_wherever_thrust_is_vendored(record, program):
    run = record(program)
    found = sites_of(run)

    assert all(has_frame(site, "file", "third_party/thrust/") for site in found)
    assert [(site["file"], site["line"]) for site in found] == [
        (str(SOURCE), marked_line(SOURCE, mark)) for mark in ("thread", "main", "load")
    ]
    assert "no line numbers" not in run.text("report")


def test_without_lines_sites_are_the_users_functions(record, program):
    run_program("strip", "--strip-debug", program, "-o", program.with_name("bare"))
    run = record(program.with_name("bare"))
    found, report = sites_of(run), run.text("report")

    assert any(has_frame(site, "function", "thrust::") for site in found)
    assert [site["function"] for site in found[1:]] == ["main", "load"]
    assert "main::{lambda}\n" in report
    assert "thrust::" not in report
    assert "bare has no line numbers. To get them, build it with -g" in report
