"""The site of a message, from tracebacks as IPython and rich print them, and from notebooks."""

import json
import sys
import textwrap

import pytest

from inputs.made_messages import FRAGMENTED
from inputs.pastes import chopped, only_oom, ooms, wrapped
from support import run_program, vramtrace

MESSAGE = FRAGMENTED.partition(": ")[2]
LIBRARY = f"""
TEXT = {MESSAGE!r}
\n\n\n\n
class OutOfMemoryError(RuntimeError):
    pass

def allocate():
    raise OutOfMemoryError(TEXT)
"""
PROGRAM = """from big_library import allocate

def train_step():
    print("out of memory is near")
    allocate()
"""
IPYTHON = """
from IPython.core.interactiveshell import InteractiveShell
InteractiveShell.instance(colors="neutral").run_cell(sys.argv[1], store_history=True)
"""
# pip carries a copy of rich.
RICH = """
from pip._vendor.rich.console import Console
import program
try:
    program.train_step()
except RuntimeError:
    Console(width=int(sys.argv[1])).print_exception(width=None)
"""


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a_folder_with_a_name_that_is_long_enough_to_be_folded")
    (folder / "site-packages").mkdir()
    (folder / "site-packages" / "big_library.py").write_text(LIBRARY)
    (folder / "program.py").write_text(PROGRAM)
    env = {"PYTHONPATH": f"{folder}:{folder}/site-packages", "IPYTHONDIR": folder}

    def run(code, argument):
        return run_program(sys.executable, "-c", f"import sys{code}", argument, env=env).stdout

    run.program = str(folder / "program.py")
    return run


def place(oom):
    return oom["site"]["file"], oom["site"]["line"], oom["site"]["function"]


def test_ipython(run_python):
    in_file = only_oom(run_python(IPYTHON, "import program\nprogram.train_step()"))
    assert place(in_file) == (run_python.program, 5, "train_step")
    assert (in_file["cause"], in_file["count"]) == ("fragmentation", 1)
    in_cell = only_oom(run_python(IPYTHON, PROGRAM + "train_step()"))
    assert place(in_cell) == ("Cell In[1]", 5, "train_step")


@pytest.mark.parametrize("width", [60, 73, 100, 250])
def test_rich(run_python, width):
    text = run_python(RICH, width)
    for log in text, textwrap.indent(text, "[rank2]: "):
        oom = only_oom(log)
        assert place(oom) == (run_python.program, 5, "train_step")
        assert oom["cause"] == "fragmentation"


OLDER_IPYTHON = """\
OutOfMemoryError                          Traceback (most recent call last)
<ipython-input-7-0a1b2c3d4e5f> in <cell line: 2>()
      1 model = build()
----> 2 fit(model)

3 frames
{own} in fit(model)
     40     for batch in data:
---> 41         model(batch)

/usr/local/lib/python3.10/dist-packages/torch/nn/modules/module.py in _call_impl(self, *args)
-> 1501             return forward_call(*args, **kwargs)

"""


@pytest.mark.parametrize(
    "own", ["<ipython-input-5-ffeeddccbbaa>", "/tmp/ipykernel_9/12.py", r"C:\new\train.py"]
)
def test_older_ipython(own):
    assert place(only_oom(OLDER_IPYTHON.format(own=own) + FRAGMENTED)) == (own, 41, "fit")


@pytest.mark.parametrize("fold", [wrapped, chopped])
def test_a_wrapped_frame_is_right_or_unknown(fold):
    file = "/home/someone/projects/speech/train.py"
    frames = (
        f'Traceback (most recent call last):\n  File "/w/main.py", line 3, in <module>\n    f()\n'
        f'  File "{file}", line 1234, in step\n    g()\n'
    )
    places = {
        place(only_oom(f"{fold(frames, width)}\n{FRAGMENTED}"))[:2] for width in range(36, 72)
    }
    assert places == {(file, 1234)}
    cut = frames.replace(", line 1234, in step", "")
    assert only_oom(cut + FRAGMENTED)["site"]["line"] is None


def notebook(*outputs):
    source = [
        "try:\n",
        "    fit()\n",
        "except RuntimeError:  # CUDA out of memory. Tried to allocate 5 GiB\n",
    ]
    cells = [{"cell_type": "code", "outputs": [output], "source": source} for output in outputs]
    return {"cells": cells, "metadata": {}, "nbformat": 4}


def error(message, frames=("\x1b[0;32mCell In[3], line 8\x1b[0m, in \x1b[0;36mfit\x1b[0m()\n",)):
    traceback = [*frames, f"\x1b[0;31mOutOfMemoryError\x1b[0m: {message}"] if frames else []
    return {"ename": "OutOfMemoryError", "evalue": message, "traceback": traceback}


@pytest.mark.parametrize("indent", [None, 1])
def test_a_notebook_counts_each_oom_once(indent):
    printed = {
        "name": "stderr",
        "text": wrapped(MESSAGE.replace("1.25", "2.50"), 60).splitlines(True),
    }
    outputs = error(MESSAGE), printed, error(MESSAGE.replace("1.25", "3.00"), ()), error(MESSAGE)
    text = json.dumps(notebook(*outputs), indent=indent)
    found = ooms(text)
    assert [(oom["needed_bytes"] / 2**30, oom["count"], oom["site"]["line"]) for oom in found] == [
        (1.25, 2, 8),
        (2.5, 1, None),
        (3, 1, None),
    ]
    assert "2.50 GiB" in text.splitlines()[found[1]["log_line"] - 1]


def test_a_notebooks_source_is_no_message():
    text = json.dumps(notebook({"text": ["done\n"]}))
    assert "a notebook" in vramtrace("explain", "-", stdin=text, status=2).error_line()


def test_a_cut_notebook_is_read_as_far_as_it_goes():
    text = json.dumps(notebook(error(MESSAGE), error(MESSAGE)))[:-700]
    assert "cut short" in vramtrace("explain", "-", stdin=text).stdout
