"""The driver's rules, each a scenario of a C program that checks it."""

import re

import pytest

from support import PROGRAMS, ROOT, SIMULATOR, built_program, run_program

SOURCES = PROGRAMS / "simulator"
SCENARIOS = [
    (source.stem, scenario)
    for source in sorted(SOURCES.glob("*.c"))
    for scenario in re.findall(r"SCENARIO\((\w+)\)", source.read_text())
]
CARDS = {
    "VRAMTRACE_SIM_GPUS": 2,
    "VRAMTRACE_SIM_CAPACITY": "1GiB",
    "VRAMTRACE_SIM_CONTEXT": "100MiB",
}


@pytest.mark.parametrize(("program", "scenario"), SCENARIOS)
def test_rule(simulate, program, scenario):
    assert simulate(built_program(f"simulator/{program}"), scenario, env=CARDS).stderr == ""


@pytest.mark.parametrize("sanitizer", ["thread", "address,undefined"])
def test_every_rule_under_a_sanitizer(tmp_path, sanitizer):
    flags = f"-g -fsanitize={sanitizer} -fno-sanitize-recover=all"
    folder = tmp_path / SIMULATOR.relative_to(SIMULATOR.parents[2])
    libraries = folder / "libcuda.so.1", folder / "libcudart.so.13"
    run_program(
        "make",
        "-C",
        ROOT,
        f"BUILD={tmp_path}",
        f"CFLAGS={flags}",
        *libraries,
        env={"MAKEFLAGS": ""},
    )
    includes = "-D_GNU_SOURCE", f"-I{ROOT / 'include'}", f"-I{PROGRAMS}", "-pthread"
    for source in SOURCES.glob("*.c"):
        run_program(
            "cc", *flags.split(), *includes, source, *libraries, "-o", tmp_path / source.stem
        )

    env = CARDS | {"LD_LIBRARY_PATH": folder, "VRAMTRACE_SIM_STATE": tmp_path / "cards"}
    for program, scenario in SCENARIOS:
        # Some kernels randomize addresses over more bits than the sanitizers allow for.
        assert run_program("setarch", "-R", tmp_path / program, scenario, env=env).stderr == ""
