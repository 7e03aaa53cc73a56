"""Every way to install gives a command that works away from the checkout."""

import json
import os
import re
import shlex
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from support import BUILD, EXAMPLES, MIB, PROGRAMS, ROOT, run_program, vramtrace

PIP = [sys.executable, "-m", "pip", "--isolated", "--no-cache-dir", "--disable-pip-version-check"]
SYSROOT = os.environ.get("VRAMTRACE_SYSROOT", "")
MAKE_ENV = {"BUILD": os.path.relpath(BUILD, ROOT), "MAKEFLAGS": ""}
FRAME_CACHE = BUILD / "examples" / "frame_cache"


def check_command(command, folder, program=FRAME_CACHE):
    """Records an OOM, which takes the tracer, the simulator and the symbolizer's libraries."""
    run = [command, "run", "-o", "trace", "--simulate", "t4", "--", program]
    run_program(*run, cwd=folder, status=1)
    [oom] = json.loads(run_program(command, "explain", "--json", "trace", cwd=folder).stdout)[
        "ooms"
    ]
    assert oom["request_bytes"] == 380 * MIB
    assert oom["site"]["file"].endswith("frame_cache.c")
    smi = run_program(command, "run", "--no-record", "--simulate", "t4", "--", "nvidia-smi", "-L")
    assert "Tesla T4" in smi.stdout


def install_into_new_environment(folder, requirement, python=sys.executable, env=None):
    run_program(python, "-m", "venv", "--without-pip", folder)
    install = ["--python", folder / "bin/python", "install", "--no-index", requirement]
    run_program(*PIP, *install, cwd=folder, env=env)
    return folder


def all_options():
    commands = re.findall(r"^  (\w+)  +", vramtrace("--help").stdout, re.MULTILINE)
    assert {"run", "doctor"} < set(commands)
    pattern = re.compile(r"^  (?:-., )?(--[a-z-]+)", re.MULTILINE)
    return {name: pattern.findall(vramtrace(name, "--help").stdout) for name in commands}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("make") / "a stage"
    run_program("make", "install", f"DESTDIR={stage}", "PREFIX=/my tools", cwd=ROOT, env=MAKE_ENV)
    return stage / "my tools"


def build_wheel(folder, sysroot, env):
    build = ["wheel", "--no-index", "-w", folder, f"--config-settings=sysroot={sysroot}", ROOT]
    run_program(*PIP, *build, env=env)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"), SYSROOT, MAKE_ENV)


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return install_into_new_environment(tmp_path_factory.mktemp("pip") / "an environment", wheel)


def test_make_install_works_from_elsewhere(prefix, tmp_path):
    check_command(prefix / "bin/vramtrace", tmp_path)


def test_uninstall_removes_only_its_own(prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "it's a copy")
    (copy / "bin/other").touch()
    run_program("make", "uninstall", f"PREFIX={copy}", cwd=ROOT, env=MAKE_ENV)
    assert [path.name for path in copy.rglob("*") if path.is_file()] == ["other"]


@pytest.mark.parametrize("route", ["prefix", "installed"])
def test_pkg_config_finds_the_header(route, request, tmp_path):
    env = {"PKG_CONFIG_PATH": request.getfixturevalue(route) / "share/pkgconfig"}
    flags = run_program("pkg-config", "--cflags", "--libs", "vramtrace", env=env).stdout
    source = "#include <vramtrace.h>\nint main(void) { vramtrace_step(); }"
    run_program("cc", "-xc", "-", "-o", tmp_path / "marks", *shlex.split(flags), stdin=source)
    run_program(tmp_path / "marks")


def test_manual_has_every_option(prefix):
    page = prefix / "share/man/man1/vramtrace.1"
    shown = run_program("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", page)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^([A-Z]+)\n((?: .*\n|\n)+)", shown.stdout, re.MULTILINE))
    for command, options in all_options().items():
        listed = re.findall(r"^ {7}(?:-., )?(--[a-z-]+)", sections[command.upper()], re.MULTILINE)
        assert listed == options
        assert re.search(rf"Example:\s+.*vramtrace {command}", sections[command.upper()])


def test_completion_offers_commands_and_options(prefix):
    def complete(*words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _vramtrace "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}" """
        file = prefix / "share/bash-completion/completions/vramtrace"
        ran = run_program("bash", "-c", script, file, prefix / "bin/vramtrace", *words)
        return ran.stdout.split()

    assert complete("") == list(all_options())
    assert complete("rep") == ["report", "replay"]
    assert complete("run", "--si") == ["--simulate"]
    assert complete("run", "--", "python", "--si") == []
    assert "bash" in complete("run", "--", "bas")


def test_wheel_works_from_elsewhere(installed, tmp_path):
    check_command(installed / "bin/vramtrace", tmp_path)


def test_without_usable_archives_a_wheel_still_serves_this_system(tmp_path):
    wheel = build_wheel(tmp_path, "", MAKE_ENV | {"MAKEFLAGS": "STATIC_LIBS=-lno-such-archive"})
    assert "-py3-none-linux_" in wheel.name
    check_command(install_into_new_environment(tmp_path / "env", wheel) / "bin/vramtrace", tmp_path)


def test_wheel_needs_only_the_glibc_of_its_tag(wheel, installed):
    if not SYSROOT and "-linux_" in wheel.name:
        pytest.skip("this system's archives of elfutils do not link")
    binaries = [installed / "bin/vramtrace", *(installed / "libexec/vramtrace").rglob("*.so*")]
    listing = run_program("objdump", "-p", *binaries).stdout
    needed = {name.split(".")[0] for name in re.findall(r"NEEDED +(\S+)", listing)}
    # PyTorch has loaded libgcc_s by the time that the library of values needs it.
    assert needed <= {
        "libc",
        "libm",
        "libdl",
        "libpthread",
        "ld-linux-x86-64",
        "libcuda",
        "libgcc_s",
    }
    newest = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", listing))
    assert f"-py3-none-manylinux_2_{max(newest, 17)}_" in wheel.name


def test_wheel_runs_on_the_old_glibc(wheel, installed, tmp_path):
    if not SYSROOT:
        pytest.skip("VRAMTRACE_SYSROOT is unset; it names glibc 2.28")
    assert int(re.findall(r"manylinux_2_(\d+)", wheel.name)[0]) <= 28
    libraries = Path(SYSROOT, "lib64")
    loader = libraries / "ld-linux-x86-64.so.2"
    old = [loader, "--library-path", libraries]
    run_program(
        *("cc", "-g", f"--sysroot={SYSROOT}", f"-B{SYSROOT}/usr/lib64", f"-L{SYSROOT}/usr/lib64"),
        *(f"-I{ROOT}/include", EXAMPLES / "frame_cache.c", "-o", tmp_path / "old"),
        installed / "libexec/vramtrace/simulator/libcudart.so.13",
        f"-Wl,--dynamic-linker={loader},--disable-new-dtags,-rpath,{libraries}",
    )
    check_command(installed / "bin/vramtrace", tmp_path, tmp_path / "old")
    explained = run_program(*old, installed / "bin/vramtrace", "explain", tmp_path / "trace")
    assert "frame_cache.c" in explained.stdout


def test_wheel_has_notices_and_can_be_linked_again_as_they_say(wheel, installed, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if "/licenses/" in name]
        texts = {Path(name).stem: archive.read(name).decode() for name in names}
    for library in ("elfutils", "libiberty", "yajl", "zstd", "zlib", "xxHash", "liblzma", "bzip2"):
        assert "Copyright" in texts[library]
        assert re.search(rf"{library} .* source: \S+=\d", texts["NOTICE"])
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in texts["LGPL-3"]

    shutil.copytree(installed / "libexec/vramtrace", tmp_path / "libexec/vramtrace")
    (tmp_path / "bin").mkdir()
    run_program(*texts["NOTICE"].splitlines()[-1].split(), cwd=tmp_path)
    check_command(tmp_path / "bin/vramtrace", tmp_path)


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"])
def test_wheel_serves_each_python(wheel, version, tmp_path):
    python = shutil.which(f"python{version}")
    if not python or run_program(python, "-V", status=None).returncode:
        pytest.skip(f"python{version} is not on PATH")
    folder = install_into_new_environment(tmp_path / "an environment", wheel, python)
    run = ["run", "--simulate", "t4", "--", folder / "bin/python", PROGRAMS / "package/marked.py"]
    report = json.loads(run_program(folder / "bin/vramtrace", *run, cwd=tmp_path).stdout)
    assert report["devices"][0]["final_allocated_bytes"] == 112 * MIB


def test_wheel_registers_the_marker_under_target_too(wheel, tmp_path):
    run_program(*PIP, "install", "--no-index", "--target", tmp_path / "site", wheel)
    shutil.copy(PROGRAMS / "package/gpu.py", tmp_path)
    (tmp_path / "test_it.py").write_text(
        "import pytest\n@pytest.mark.vramtrace(budget='1MiB', simulate='t4')\n"
        "def test_it():\n    import gpu\n    gpu.allocate(2)\n"
    )
    env = {"PYTHONPATH": tmp_path / "site", "TMPDIR": tmp_path}
    ran = run_program(sys.executable, "-m", "pytest", "test_it.py", cwd=tmp_path, env=env, status=1)
    assert "exceeds its budget" in ran.stdout


def test_git_url_of_the_source_distribution_builds_and_works(tmp_path):
    script = "import sys, wheel_backend; print(wheel_backend.build_sdist(sys.argv[1]))"
    env = {"PYTHONPATH": ROOT / "packaging"}
    name = run_program(sys.executable, "-c", script, tmp_path, cwd=ROOT, env=env).stdout.strip()
    with tarfile.open(tmp_path / name) as archive:
        archive.extractall(tmp_path / "my sources", filter="data")
    [sources] = (tmp_path / "my sources").iterdir()
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
        run_program("git", *words, cwd=sources)

    # Without optimisation, the whole build takes a fraction of the time.
    env = {"BUILD": "build", "CFLAGS": "-O0", "MAKEFLAGS": ""}
    folder = install_into_new_environment(tmp_path / "env", f"git+{sources.as_uri()}", env=env)
    shutil.rmtree(sources)
    check_command(folder / "bin/vramtrace", tmp_path)
