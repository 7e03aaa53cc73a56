"""`vramtrace run` as a launcher: the program behaves as if it had been started directly."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import (
    BUILD,
    GIB,
    MIB,
    TRACER,
    VRAMTRACE,
    built_program,
    run_program,
    vramtrace,
    vramtrace_json,
)
from support.command import environment
from support.waiting import wait_until

SHOW_SIGNALS = """
import signal, sys
wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGTERM:
    print(number.name, flush=True)
sys.exit(42)
"""


@pytest.fixture
def allocate():
    return built_program("launch/allocate")


def start(folder, *command, **arguments):
    words = [VRAMTRACE, "run", "-o", folder, "--", *command]
    return subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env=environment(), **arguments
    )


def variables_seen(folder, *options, env=None):
    output = vramtrace("run", "-o", folder, *options, "--", "env", "-0", env=env).stdout
    return dict(item.split("=", 1) for item in output.split("\0") if item)


def test_without_a_driver_it_suggests_the_simulated_gpu(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("hides any real driver, and does not load")
    env = {"LD_LIBRARY_PATH": tmp_path}
    assert "add --simulate" in vramtrace("run", "-o", tmp_path, "true", env=env).stderr
    simulated = vramtrace("run", "-o", tmp_path, "--simulate", "t4", "true", env=env)
    assert "vramtrace doctor" in simulated.stderr


def test_streams_and_status_are_the_programs(tmp_path):
    script = "cat; echo complaint >&2; exit 7"
    result = vramtrace("run", "-o", tmp_path, "sh", "-c", script, stdin="input", status=7)
    assert result.stdout == "input"
    assert result.stderr.startswith("complaint\n")
    assert "never used CUDA" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["SEGV", "KILL", "TERM"])
def test_dies_by_the_programs_signal(tmp_path, name):
    script = f"ulimit -c 0; kill -{name} $$"
    vramtrace("run", "-o", tmp_path, "sh", "-c", script, status=-signal.Signals[f"SIG{name}"])


def test_signals_are_forwarded(tmp_path):
    with start(tmp_path, sys.executable, "-c", SHOW_SIGNALS) as run:
        assert run.stdout.readline() == "ready\n"
        for number in (signal.SIGUSR1, signal.SIGINT, signal.SIGHUP):
            run.send_signal(number)
            assert run.stdout.readline() == f"{number.name}\n"
        run.terminate()
        assert run.wait() == 42


def test_control_c_arrives_once(tmp_path):
    keyboard, terminal = pty.openpty()
    words = ["setsid", "--ctty", VRAMTRACE, "run", "-o", tmp_path, sys.executable, "-c"]
    with subprocess.Popen(
        [*words, SHOW_SIGNALS], stdin=terminal, stdout=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout.readline() == "ready\n"
        # While vramtrace is stopped, a second copy cannot merge with the first.
        run.send_signal(signal.SIGSTOP)
        os.write(keyboard, b"\x03")
        assert run.stdout.readline() == "SIGINT\n"
        run.send_signal(signal.SIGCONT)
        run.terminate()
        assert run.stdout.read() == ""
        assert run.wait() == 42
    os.close(keyboard)
    os.close(terminal)


def test_signal_state_is_inherited(tmp_path):
    show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    ignoring = ["env", "--ignore-signal=CHLD,HUP"]
    direct = run_program(*ignoring, *show)
    assert run_program(*ignoring, VRAMTRACE, "run", "-o", tmp_path, *show).stdout == direct.stdout


def test_killing_vramtrace_kills_the_program(tmp_path):
    with start(tmp_path, "sh", "-c", "echo ready; exec sleep 600") as run:
        assert run.stdout.readline() == "ready\n"
        run.kill()
        assert run.stdout.read() == ""


def test_keeps_the_users_preload_and_profiler(tmp_path):
    given = {"LD_PRELOAD": "libm.so.6", "NVTX_INJECTION64_PATH": "/opt/profiler.so"}
    seen = variables_seen(tmp_path, env=given)
    assert seen["LD_PRELOAD"] == f"{TRACER.resolve()}:libm.so.6"
    assert seen["NVTX_INJECTION64_PATH"] == "/opt/profiler.so"
    assert variables_seen(tmp_path)["NVTX_INJECTION64_PATH"] == str(TRACER.resolve())


def test_only_a_real_driver_is_capped_by_the_tracer(tmp_path):
    real = variables_seen(tmp_path, "--capacity", "2G", "--max-size", "8M")
    assert int(real["VRAMTRACE_CAPACITY"]) == 2 * GIB
    assert int(real["VRAMTRACE_MAX_SIZE"]) == 8 * MIB
    simulated = variables_seen(tmp_path, "--capacity", "2G", "--simulate", "t4")
    assert "VRAMTRACE_CAPACITY" not in simulated


def test_no_record_gives_the_simulated_gpu_alone(tmp_path, allocate):
    options = ["run", "--no-record", "--simulate", "t4", "--capacity", "2G"]
    assert vramtrace(*options, allocate, 1024, cwd=tmp_path).stderr == ""
    vramtrace(*options, allocate, 2048, cwd=tmp_path, status=3)
    assert not list(tmp_path.iterdir())


def test_works_from_a_path_with_a_space(tmp_path, allocate):
    home = tmp_path / "my tools"
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, home / part, symlinks=True)
    (tmp_path / "link").symlink_to(home / "bin" / "vramtrace")
    elsewhere = ["sh", "-c", 'cd / && "$0" 64', allocate]
    run_program("./link", "run", "-o", "a b/c", "--simulate", "t4", *elsewhere, cwd=tmp_path)
    (device,) = vramtrace_json("report", tmp_path / "a b" / "c")["devices"]
    assert device["peak_allocated_bytes"] == 64 * MIB


@pytest.mark.gpu
def test_summary_gives_the_peak(record, allocate):
    run = record(allocate, 640)
    assert run.result.stdout == ""
    assert "640 MiB" in run.result.stderr
    assert "ran out of memory" not in run.result.stderr


@pytest.mark.gpu
def test_an_oom_is_explained_at_once(record, allocate):
    run = record(allocate, 4096, capacity="2GiB", status=3)
    assert "ran out of memory" in run.result.stderr
    assert "allocate.c:" in run.result.stderr


def test_a_process_that_outlives_the_program_keeps_its_trace(tmp_path, allocate):
    script = 'exec 3<&0; "$0" 64 wait <&3 & until ls "$1"/*.vrt >/dev/null 2>&1; do sleep .1; done'
    words = [VRAMTRACE, "run", "-o", tmp_path, "--simulate", "t4", "sh", "-c", script + "; sleep 1"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*words, allocate, tmp_path], text=True, **pipes) as run:
        assert run.wait() == 0
        assert "still running" in run.communicate()[1]
    wait_until(lambda: vramtrace_json("report", tmp_path)["complete"])
    (site,) = vramtrace_json("report", tmp_path)["devices"][0]["sites"]
    assert Path(site["file"]).name == "allocate.c"


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ([], "needs a command"),
        (["--", "pythn", "train.py"], "cannot find the command 'pythn'"),
        (["train.py"], "name its interpreter first"),
        (["job.sh"], "write ./job.sh"),
        (["./job.sh"], "check the interpreter"),
        (["-o", "/proc/traces", "true"], "choose another folder"),
        (["-o", "train.py", "true"], "choose another folder"),
        (["-o", "", "true"], "choose another folder"),
        (["--simulate", "t5", "true"], "t4"),
        (["--gpus", "2", "true"], "add --simulate"),
        (["--simulate", "t4", "--gpus", "0", "true"], "--gpus"),
        (["--no-record", "true"], "add --simulate"),
        (["--capacity", "16", "true"], "add a unit"),
        (["--capacity", "much", "true"], "such as 16GiB"),
        (["--max-size", "1K", "true"], "at least"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, words, advice):
    (tmp_path / "train.py").write_text("print()\n")
    (tmp_path / "job.sh").write_text("#!/no/such/shell\n")
    (tmp_path / "job.sh").chmod(0o755)
    assert advice in vramtrace("run", *words, cwd=tmp_path, status=2).error_line()


def test_the_summary_of_a_run_counts_memory_outside_the_pool(record):
    run = record(built_program("tracer/runtime_calls"))
    (device,) = run.json("report")["devices"]
    assert device["peak_footprint_bytes"] == device["peak_reserved_bytes"] + 16 * MIB
    peak = device["peak_footprint_bytes"] // MIB
    assert f"With direct allocations the peak was {peak} MiB." in run.result.stderr
