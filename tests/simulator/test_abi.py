"""Checks every declaration in include/abi/ against the headers in NVIDIA's wheels."""

import os
import re
from pathlib import Path

import pytest

from support import ROOT, run_program

ABI = ROOT / "include" / "abi"
DRIVER = ["cuda_driver_types.h", "cuda_driver.h"], ["cuda.h"]
RUNTIME = ["cuda_runtime_types.h", "cuda_runtime.h"], ["cuda_runtime_api.h", "library_types.h"]
# The runtime's wheel leaves these headers to the compiler's. They only mark things for nvcc.
HOST_DEFINES = """
#define __host__
#define __device__
#define __cudart_builtin__
#define __device_builtin__
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __inline_hint__
#define CUDARTAPI
#define CUDARTAPI_CDECL
"""
STAND_INS = {"crt/host_defines.h": HOST_DEFINES, "crt/host_config.h": "", "nv/target": ""}
# These are declared in a header of their own, which only the toolkit has.
PROFILER = {"cuProfilerStart", "cuProfilerStop", "cudaProfilerStart", "cudaProfilerStop"}
# CUDA 12.9 added a member to this structure, inside a union that has room for it.
GROWN = {"sizeof(CUDA_CHILD_GRAPH_NODE_PARAMS)", "sizeof(((CUgraphNodeParams *)0)->graph)"}


def include_folders(major):
    variables = {12: "VRAMTRACE_TEST_PYTHON_CUDA12", 13: "VRAMTRACE_TEST_PYTHON"}
    nvidia = Path(os.environ.get("VRAMTRACE_TEST_NVIDIA", "/nonexistent"))
    python = Path(os.environ.get(variables.get(major, ""), "/nonexistent/bin/python"))
    return [
        *python.parents[1].glob("lib/*/site-packages/nvidia/*/include"),
        *nvidia.glob(f"runtime{major}/**/nvidia/*/include"),
    ]


def declarations(names, flags):
    """The text of these headers of ours, preprocessed, without what they include."""
    output = run_program("cc", "-E", *flags, ABI / names[-1]).stdout
    parts = re.findall(r'^# \d+ "(.*?)".*\n((?:(?!# ).*\n)*)', output, re.MULTILINE)
    return " ".join("".join(text for path, text in parts if Path(path).name in names).split())


def figures(text):
    """Each constant, size and offset, as the name that it hangs on and a C expression."""
    for body in re.findall(r"enum \w* ?\{(.*?)\}", text):
        yield from ((name, name) for name in re.findall(r"(\w+) = ", body))
    for name in re.findall(
        r"typedef (?:enum \w* ?\{[^}]*\} |[\w ]+ \*|(?!struct|union)[\w ]+ )(\w+);", text
    ):
        yield name, f"sizeof({name})"
    flat = re.sub(r"union \{(.*?)\};", r"\1", text)
    for tag, body, alias in re.findall(r"struct (\w*) ?\{(.*?)\} ?(\w*);", flat):
        kind = alias or f"struct {tag}"
        yield alias or tag, f"sizeof({kind})"
        for member in re.findall(r"(\w+)(?:\[[^]]*\])?;", body):
            if not member.startswith(("padding", "reserved")):
                yield member, f"__builtin_offsetof({kind}, {member})"
                yield member, f"sizeof((({kind} *)0)->{member})"


def prototypes(text):
    """Each function's name and declaration."""
    for statement in text.split("; "):
        if found := re.fullmatch(
            r"__typeof__\(\w+\) (\w+);?|(?!typedef)[\w *]+?(\w+)\(.*\);?", statement
        ):
            yield found[1] or found[2], f"{statement};"


def evaluate(includes, expressions, flags, program):
    prints = "".join(f'__builtin_printf("%lld\\n", (long long){each});\n' for each in expressions)
    run_program(
        "cc",
        *flags,
        "-w",
        "-xc",
        "-",
        "-o",
        program,
        stdin=f"{includes}int main(void) {{{prints}}}",
    )
    return dict(zip(expressions, run_program(program).stdout.split()))


@pytest.mark.parametrize(
    ("ours", "theirs", "major", "may_lack_names"),
    [
        (*DRIVER, 13, False),
        (*DRIVER, 12, True),
        (*DRIVER, 11, True),
        (*RUNTIME, 13, False),
        (*RUNTIME, 12, False),
        (["nvml.h"], ["nvml.h"], 13, False),
        (["cublas.h"], ["cublas_v2.h", "cublasLt.h"], 13, False),
        (["cublas.h"], ["cublas_v2.h", "cublasLt.h"], 12, False),
        (["cudnn.h"], ["cudnn.h"], 13, False),
        (["cufft.h"], ["cufftXt.h"], 13, False),
        (["nccl.h"], ["nccl.h"], 13, False),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else None,
)
def test_declarations_match(ours, theirs, major, may_lack_names, tmp_path):
    folders = include_folders(major)
    if not any((folder / theirs[0]).exists() for folder in folders):
        pytest.skip(f"{theirs[0]} of CUDA {major} is not installed; run scripts/setup torch nvidia")
    for name, content in STAND_INS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    our_flags = [f"-I{ABI.parent}", f"-DCUDA_MAJOR={major}"]
    # These two make NVIDIA's headers declare every version of a call under its exported name.
    their_flags = [f"-I{folder}" for folder in (*folders, tmp_path)] + [
        "-DNVML_NO_UNVERSIONED_FUNC_DEFS"
    ]
    their_flags += ["-D__CUDA_API_VERSION_INTERNAL"] * (theirs == ["cuda.h"])
    includes = "".join(f"#include <{name}>\n" for name in theirs)
    their_text = run_program("cc", "-E", "-dD", *their_flags, "-", stdin=includes).stdout
    known = set(re.findall(r"\w+", their_text))

    text = declarations(ours, our_flags)
    calls, wanted = dict(prototypes(text)), list(figures(text))
    assert len(calls) == len(re.findall(r"\b(?:cu|nvml|nccl)\w+\(|__typeof__", text))
    lacking = ({name for name, _ in wanted} | calls.keys()) - known - PROFILER
    assert may_lack_names or not lacking

    def is_known(code):
        if may_lack_names and code in GROWN:
            return False
        return not lacking & set(re.findall(r"\w+", code))

    expressions = [expression for _, expression in wanted if is_known(expression)]
    assert len(expressions) > len(wanted) * 0.8
    # A prototype that differs from NVIDIA's does not compile beside it.
    both = includes + "".join(f"{call}\n" for name, call in calls.items() if name in known)
    expected = evaluate(both, expressions, their_flags, tmp_path / "theirs")
    assert (
        evaluate(f'#include "abi/{ours[-1]}"\n', expressions, our_flags, tmp_path / "ours")
        == expected
    )
