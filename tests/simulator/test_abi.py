"""Checks every declaration in include/abi/, and the tables of routines, against NVIDIA's wheels."""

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
# CUDA 12.0 added a second version of this one.
GROWN |= {"sizeof(CUDA_KERNEL_NODE_PARAMS)"}


def include_folders(major):
    variables = {12: "VRAMTRACE_TEST_PYTHON_CUDA12", 13: "VRAMTRACE_TEST_PYTHON"}
    nvidia = Path(os.environ.get("VRAMTRACE_TEST_NVIDIA", "/nonexistent"))
    python = Path(os.environ.get(variables.get(major, ""), "/nonexistent/bin/python"))
    return [
        *python.parents[1].glob("lib/*/site-packages/nvidia/*/include"),
        *nvidia.glob(f"runtime{major}/**/nvidia/*/include"),
    ]


def header_flags(header, major, scratch):
    folders = include_folders(major)
    if not any((folder / header).exists() for folder in folders):
        pytest.skip(f"{header} of CUDA {major} is not installed; run scripts/setup torch nvidia")
    for name, content in STAND_INS.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(content)
    return [f"-I{folder}" for folder in (*folders, scratch)]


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
        (["cusolver.h"], ["cusolverDn.h"], 13, False),
        (["cusolver.h"], ["cusolverDn.h"], 12, False),
        (["cusparse.h"], ["cusparse.h"], 13, False),
        (["curand.h"], ["curand.h"], 12, False),
        (["nccl.h"], ["nccl.h"], 13, False),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else None,
)
def test_declarations_match(ours, theirs, major, may_lack_names, tmp_path):
    their_flags = header_flags(theirs[0], major, tmp_path)
    our_flags = [f"-I{ABI.parent}", f"-DCUDA_MAJOR={major}"]
    # These two make NVIDIA's headers declare every version of a call under its exported name.
    their_flags += ["-DNVML_NO_UNVERSIONED_FUNC_DEFS"]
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


# What each letter of a routine's signature has to be. simulator/client/routine.h explains them.
INT, LONG = r"int \w+", r"int64_t \w+"
ARGUMENTS = {
    ".": ".*",
    **dict.fromkeys("mnkb", INT),
    **dict.fromkeys("MNKB", LONG),
    "t": r"cudaDataType(_t)? \w+",
    "o": r"cusparse\w+Descr_t \w+",
    **dict.fromkeys("wy", r"int \* (?i:lwork|\w*buffersize\w*)"),
    "Y": r"size_t \* (\w*OnDevice|lwork_bytes|\w*[bB]ufferSize\w*)",
    "h": r"size_t \* \w*OnHost",
    **dict.fromkeys("cixp", r"int \* \w+"),
    **dict.fromkeys("CIX", r"int64_t \* \w+"),
    "e": r"\w+ \* result",
    "f": r"double \* \w+",
}
ELEMENT_SIZES = {"float": 4, "double": 8, "cuComplex": 8, "cuDoubleComplex": 16}


def integer_arguments(text):
    spaced = re.sub(r"\bconst\b", "", text).replace("*", " * ").replace("cusolver_int_t", "int")
    arguments = [" ".join(each.split()) for each in spaced.split(",")]
    return [each for each in arguments if "*" in each or each.split()[0] not in ELEMENT_SIZES]


@pytest.mark.parametrize(
    ("library", "header"),
    [("cublas", "cublas_v2.h"), ("cusolver", "cusolverDn.h"), ("cusparse", "cusparse.h")],
)
def test_each_letter_is_its_argument(library, header, tmp_path):
    flags = header_flags(header, 13, tmp_path)
    includes = f"#include <{header}>\n#include <cusolverSp.h>"
    declared = run_program("cc", "-E", "-P", *flags, "-", stdin=includes).stdout
    prototypes = dict(re.findall(r"(cu\w+)\s*\(([^()]*)\)\s*;", declared))
    table = run_program("cc", "-E", "-P", "-xc", ROOT / "simulator" / library / "routines.def")
    rows = re.findall(r'ROUTINE\((\w+), (\d+), "(.*?)"', table.stdout)

    assert len(rows) == table.stdout.count("ROUTINE(") > 50
    for name, size, signature in rows:
        _, *arguments = integer_arguments(prototypes[name])
        assert len(signature) <= len(arguments), name
        for letter, argument in zip(signature, arguments):
            assert re.fullmatch(ARGUMENTS[letter], argument), (name, letter, argument)
            if letter == "e" and "t" not in signature:
                assert ELEMENT_SIZES[argument.split()[0]] == int(size), name
        assert ("ufferSize" in name) == any(letter in signature for letter in "wyY"), name
