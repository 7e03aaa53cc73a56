"""nvidia-smi in a simulated run, called and read as scripts do."""

import json
import re
import sys
from xml.etree import ElementTree

import pytest

CALLER = """if True:
    import ctypes, json, os, re, subprocess, sys
    runtime = ctypes.CDLL("libcudart.so.13")
    runtime.cudaSetDevice(1), runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), 60 << 20)
    done = subprocess.run(f"nvidia-smi {sys.argv[1]}", shell=True, capture_output=True, text=True)
    output = re.sub(rf"\\b{os.getpid()}\\b", "PID", done.stdout + done.stderr)
    print(json.dumps([done.returncode, output]))
"""


@pytest.fixture
def smi(simulate):
    def run(arguments, status=0):
        result = simulate(sys.executable, "-c", CALLER, arguments, options=["--gpus", 2])
        ended, output = json.loads(result.stdout)
        assert ended == status, output
        return output

    return run


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (
            "--query-gpu=index,gpu_name,memory.used,fan.speed --format=csv",
            [
                "index, name, memory.used [MiB], fan.speed",
                "0, Tesla T4, 0 MiB, [N/A]",
                "1, Tesla T4, 200 MiB, [N/A]",
            ],
        ),
        ("--query-gpu=memory.free --format=csv,noheader,nounits", ["15095", "14895"]),
        ("--format=csv,noheader --query-gpu compute_cap,index -i 1", ["7.5, 1"]),
        ("--query-gpu=index --format=csv,noheader --id=00000000:02:00.0,0", ["1", "0"]),
        ("--query-compute-apps=pid,used_memory --format=csv,noheader", ["PID, 200 MiB"]),
        ("--query-gpu=index --format=csv -i 0 -lms 1 | head -n 3", ["index", "0", "0"]),
    ],
)
def test_queries(smi, arguments, lines):
    assert smi(arguments).splitlines() == lines


def test_the_table(smi):
    table = smi("")
    assert re.findall(r"(\d+)MiB / +(\d+)MiB", table) == [("0", "15095"), ("200", "15095")]
    assert re.search(r"Driver Version: [\d.]+ +CUDA Version: 13\.", table)
    assert re.search(r"\| +1 +N/A +N/A +PID +C +\S*python\S* +200MiB \|", table)
    assert {len(line) for line in table.splitlines()[1:] if line and "PID" not in line} == {91}


def test_the_long_forms(smi):
    assert smi("-q -d Memory | grep -A4 GPU | grep Used").split()[2::4] == ["0", "200"]
    cards = ElementTree.fromstring(smi("-q -x")).findall("gpu")
    assert [card.findtext("fb_memory_usage/used") for card in cards] == ["0 MiB", "200 MiB"]
    assert cards[1].findtext("processes/process_info/pid") == "PID"
    assert smi("topo -m").splitlines()[2].split()[:3] == ["GPU1", "PHB", "X"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--query-gpu=memory.usd --format=csv", 2, '"memory.usd" is not a valid field'),
        ("--query-gpu=pid --format=csv", 2, '"pid" is not a valid field'),
        ("-i 2", 6, "No devices were found"),
        ("-pm 1", 2, "does not implement `-pm`"),
        ("dmon", 2, "does not implement `dmon`"),
    ],
)
def test_what_it_cannot_answer(smi, arguments, status, message):
    assert message in smi(arguments, status)


def test_it_can_be_the_command_itself(simulate):
    (line,) = simulate("nvidia-smi", "-L", gpu="b200").stdout.splitlines()
    assert re.fullmatch(r"GPU 0: NVIDIA B200 \(UUID: GPU-[-0-9a-f]{36}\)", line)
