import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pytest

from support import MIB, PROGRAMS, VRAMTRACE, built_program, marked_line, vramtrace, vramtrace_json
from support.command import environment
from support.waiting import wait_until

GROWING_LINE = marked_line(PROGRAMS / "steps" / "frames.c", "wrapper")


@pytest.fixture
def job(tmp_path):
    """A running job. job(N) makes it do N more frames, and job(None) lets it end."""
    program = built_program("steps/frames")
    command = [
        VRAMTRACE,
        "run",
        "-o",
        tmp_path,
        "--simulate",
        "t4",
        program,
        "obedient",
        "0",
        "900",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment(), bufsize=0) as run:
        yield lambda frames: run.stdin.write(b"%d\n" % frames) if frames else run.stdin.close()


def present_state(folder):
    devices = vramtrace_json("watch", folder)["devices"]
    return devices[0] if devices else {"step_count": 0}


def read_until(read, wanted):
    text = ""
    while wanted not in text:
        more = read()
        assert more, f"it ended without showing {wanted!r}:\n{text}"
        text += more
    return text


def test_the_present_state_has_the_short_peak_and_what_grows(tmp_path, job):
    job(10)
    wait_until(lambda: present_state(tmp_path)["step_count"] == 10)
    wait_until(lambda: present_state(tmp_path)["ledger"]["direct_bytes"] == 52 * MIB)
    state = present_state(tmp_path)
    assert state["running"]
    assert state["peak_allocated_bytes"] == (12 + 9 * 4 + 900) * MIB
    assert [(site["line"], site["bytes"]) for site in state["sites"]] == [(GROWING_LINE, 52 * MIB)]
    assert [leak["bytes_per_step"] for leak in state["leaks"]] == [4 * MIB]
    job(None)
    wait_until(lambda: not present_state(tmp_path)["running"])


def test_follows_a_job_to_its_end(tmp_path, job):
    command = [VRAMTRACE, "watch", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        job(3)
        read_until(watch.stdout.readline, ", step 3")
        job(7)
        job(None)
        last_frame = watch.stdout.read().split("ended after")[1]
    assert watch.returncode == 0
    for words in (", step 10", "Peak 948 MiB", "█", "+4", f"frames.c:{GROWING_LINE}", "capacity"):
        assert words in last_frame
    assert "\x1b" not in last_frame


def test_redraws_within_a_terminal_and_restores_it(tmp_path, job):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 70, 0, 0))

    def read():
        with contextlib.suppress(OSError):
            return os.read(screen, 65536).decode(errors="ignore")

    command = [VRAMTRACE, "watch", tmp_path]
    with subprocess.Popen(command, stdout=terminal, env=environment({"TERM": "xterm"})) as watch:
        os.close(terminal)
        job(10)
        shown = read_until(read, "Growing")
        watch.send_signal(signal.SIGINT)
        shown += read_until(read, "\x1b[?25h\x1b[?1049l")
    os.close(screen)
    assert watch.returncode == 0
    for frame in shown.split("\x1b[?1049l")[0].split("\x1b[H"):
        lines = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", frame).split("\r\n")
        assert len(lines) <= 24
        assert max(map(len, lines)) <= 70


def test_ends_when_the_job_is_killed(tmp_path, job):
    job(3)
    wait_until(lambda: present_state(tmp_path)["step_count"] == 3)
    os.kill(present_state(tmp_path)["pid"], signal.SIGKILL)
    assert "ended after" in vramtrace("watch", tmp_path).stdout


def test_several_processes_get_a_row_each(record):
    script = '"$0" steady 9 8; RANK=1 WORLD_SIZE=2 "$0" leak 9 8'
    run = record("sh", "-c", script, built_program("steps/frames"))
    assert "The fullest of 2" in run.text("watch", "--once")
    assert [device["rank"] for device in run.json("watch", "--rank", 1)["devices"]] == [1]
    assert "never used" in vramtrace("watch", run.folder, "--device", 5, status=2).error_line()


def test_what_cannot_be_followed_gets_one_line(tmp_path):
    assert "cannot read" in vramtrace("watch", tmp_path / "absent", status=2).error_line()
    assert "not a trace" in vramtrace("watch", __file__, status=2).error_line()
