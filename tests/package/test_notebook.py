"""The magic in real Jupyter kernels, which listen on sockets in a temporary folder."""

import contextlib
import html
import json
import re
import sys
import tempfile
from pathlib import Path

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from support import PROGRAMS, VRAMTRACE, run_program, vramtrace
from support.command import TIMEOUT_SECONDS, environment
from support.waiting import wait_until

REGISTER = [sys.executable, "-m", "vramtrace.kernel"]
LEAVES_TENSORS = """def attempt():
    activations = torch.empty(300 << 20, dtype=torch.uint8, device="cuda")
    torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
attempt()"""


class Notebook:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def outputs(self, code, status="ok"):
        messages = []
        reply = self.client.execute_interactive(
            code, output_hook=messages.append, timeout=TIMEOUT_SECONDS, stop_on_error=False
        )
        contents = [message["content"] for message in messages]
        assert reply["content"]["status"] == status, contents
        self.cell = f"In[{reply['content']['execution_count']}]"
        return contents

    def text(self, code, status="ok"):
        return "".join(content.get("text", "") for content in self.outputs(code, status))

    def shown(self, code):
        [data] = [content["data"] for content in self.outputs(code) if "data" in content]
        return data


@contextlib.contextmanager
def open_notebook(folder, env, name):
    specs = KernelSpecManager(kernel_dirs=[str(folder / "share/jupyter/kernels")])
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as sockets:
        manager = KernelManager(kernel_name=name, kernel_spec_manager=specs, transport="ipc")
        manager.ip, manager.connection_file = f"{sockets}/ipc", f"{sockets}/connection.json"
        private = {"IPYTHONDIR": folder / "ipython", "TMPDIR": folder, "VRAMTRACE_ASIDE": folder}
        manager.start_kernel(env=environment(env | private), cwd=folder)
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(timeout=TIMEOUT_SECONDS)
            yield Notebook(manager, client)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def register(folder, env):
    run_program(*REGISTER, "--simulate", "t4", "--prefix", folder, "-o", folder / "out", env=env)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my notebooks").mkdir()
    return tmp_path / "my notebooks"


def test_says_who_holds_memory_after_the_cache_was_emptied(folder, torch_env):
    register(folder, torch_env)
    with open_notebook(folder, torch_env, "vramtrace-t4") as notebook:
        assert "has not used a GPU yet" in notebook.text("%vramtrace holders", "error")
        notebook.text('import gc, torch\nkept = torch.empty(25 << 20, device="cuda")')
        kept = notebook.cell
        notebook.text('gone = torch.empty(50 << 20, device="cuda")')
        notebook.text(LEAVES_TENSORS, "error")
        failed = notebook.cell
        notebook.text('torch.empty(10 << 20, device="cuda")')
        echoed = notebook.cell

        text = notebook.text("del gone\ntorch.cuda.empty_cache()\n%vramtrace holders")
        rows = re.findall(r"(\d+)\.0 MiB  (In\[\d+\]), line (\d+): (\w+)", text)
        assert rows[:3] == [
            ("300", failed, "2", "activations"),
            ("100", kept, "2", "kept"),
            ("40", echoed, "1", "torch"),
        ], text
        assert "gone" not in text
        assert "The last error (OutOfMemoryError)" in text
        keepers = re.findall(r"(\d+)\.0 MiB  (.*)", text.partition("Kept by")[2])
        assert keepers[1:] == [("100", "kept"), ("40", echoed.replace("In", "Out"))], text
        assert re.fullmatch(r"the last exception, .* local activations.*", keepers[0][1])
        assert f"kept as {echoed.replace('In', 'Out')}" in text
        assert f"{failed}:3" in notebook.text("%vramtrace explain")

        # The advice has to work.
        notebook.text(re.findall("`(%xdel .*)`", text)[0])
        notebook.text("1/0", "error")
        text = notebook.text("gc.collect()\n%vramtrace holders")
        assert "now: 100.0 MiB allocated" in text
        assert "The last error" not in text


def test_shows_the_report_survives_an_interrupt_and_leaves_a_trace(folder, checkout_env):
    register(folder, checkout_env)
    with open_notebook(folder, checkout_env, "vramtrace-t4") as notebook:
        notebook.text("import gpu, pathlib, time\ngpu.allocate(64); token = 'madeup'")
        site = f"{notebook.cell}:2"
        notebook.client.execute(
            "pathlib.Path('asleep').touch(); time.sleep(600)", stop_on_error=False
        )
        wait_until((folder / "asleep").exists)
        notebook.manager.interrupt_kernel()

        assert (
            notebook.text("%vramtrace holders").count("line 2: gpu.allocate(64); token = '***'")
            == 1
        )
        shown = notebook.shown("%vramtrace --own In[")
        assert site in shown["text/plain"]
        assert html.unescape(shown["text/html"]).startswith('<iframe srcdoc="<!doctype html>')
        assert "no option --colour" in notebook.text("%vramtrace leaks --colour", "error")
    [trace] = (folder / "out").iterdir()
    assert site in vramtrace("report", trace, "--own", "In[").stdout


def test_kernel_ends_with_its_server(folder, checkout_env):
    server = """import os, subprocess, sys, time
start = ["--start", "-f", os.path.abspath("connection.json"), "--transport=ipc", "--ip=ipc"]
env = os.environ | {"JPY_PARENT_PID": str(os.getpid())}
quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
kernel = subprocess.Popen([sys.executable, "-m", "vramtrace.kernel", *start], env=env, **quiet)
while not os.path.exists("connection.json"):
    assert kernel.poll() is None
    time.sleep(0.1)
print(kernel.pid)"""
    env = checkout_env | {
        "IPYTHONDIR": folder,
        "JUPYTER_RUNTIME_DIR": folder,
        "TMPDIR": folder,
        "VRAMTRACE_ASIDE": folder,
    }
    pid = run_program(sys.executable, "-c", server, env=env, cwd=folder).stdout.strip()
    wait_until(lambda: not Path("/proc", pid, "exe").exists())


def test_a_kernel_that_cannot_be_swapped(folder, checkout_env):
    with open_notebook(folder, checkout_env, "python3") as notebook:
        message = notebook.text("%load_ext vramtrace")
        assert "It can see" in message
        assert "It cannot see" in message
        assert "name a trace" in notebook.text("%vramtrace", "error")
        program = f"'{sys.executable}' '{PROGRAMS / 'package/marked.py'}'"
        ran = notebook.text(f"!vramtrace run -o 'a trace' --simulate t4 -- {program}")
        assert "recorded 1 process" in ran
        shown = notebook.shown("%vramtrace report 'a trace'")
        assert "gpu.py:" in shown["text/plain"]
        assert shown["text/html"].startswith("<iframe")
        assert "grows by 2 MiB a step" in notebook.text("%vramtrace leaks 'a trace'")


def test_loaded_late_it_reads_pytorchs_snapshot(folder, torch_env):
    spec = folder / "share/jupyter/kernels/untraced"
    spec.mkdir(parents=True)
    run = [str(VRAMTRACE), "run", "--simulate", "t4", "--no-record", "--", sys.executable]
    argv = [*run, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (spec / "kernel.json").write_text(json.dumps({"argv": argv}))
    with open_notebook(folder, torch_env, "untraced") as notebook:
        notebook.text('import torch\nearly = torch.empty(25 << 20, device="cuda")')
        notebook.text(
            "%load_ext vramtrace\ntorch.cuda.memory._record_memory_history(stacks='python')"
        )
        notebook.text('late = torch.empty(10 << 20, device="cuda")')
        late = notebook.cell
        text = notebook.text("%vramtrace holders")
        assert "100.0 MiB  an unknown line" in text
        assert f"40.0 MiB  {late}, line 1: late = " in text


def test_a_bad_option_registers_nothing(folder, checkout_env):
    ran = run_program(*REGISTER, "--simulate", "t5", "--prefix", folder, env=checkout_env, status=2)
    assert ran.error_line().startswith("vramtrace: unknown GPU 't5'")
    assert not any(folder.iterdir())


def test_only_its_own_kernel_is_replaced(folder, checkout_env):
    register(folder, checkout_env)
    register(folder, checkout_env)
    spec = folder / "share/jupyter/kernels/vramtrace-t4/kernel.json"
    spec.write_text("{}")
    ran = run_program(*REGISTER, "--simulate", "t4", "--prefix", folder, env=checkout_env, status=2)
    assert ("--name" in ran.error_line(), spec.read_text()) == (True, "{}")
