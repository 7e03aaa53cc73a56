"""`explain` on out-of-memory messages and logs."""

import csv
import functools
import gzip
import html
import json
import textwrap

import pytest

from inputs.made_messages import ASYNC, BFC_WARNING, FRAGMENTED, MESSAGES, SHAPE, bfc_totals
from inputs.pastes import chopped, only_oom, ooms, wrapped
from support import GIB, MIB, vramtrace, vramtrace_json


def essence(oom):
    return {key: oom[key] for key in ("cause", "device", "needed_bytes", "ledger", "fixes")}


@functools.cache
def essence_as_printed(text):
    return essence(only_oom(text))


def prefixed(prefix, suffix=""):
    return lambda text: "\n".join(prefix + line + suffix for line in wrapped(text, 45).splitlines())


PASTES = {
    "wrapped": lambda text: wrapped(text, 30),
    "chopped at 61": lambda text: chopped(text, 61),
    "chopped at 80": lambda text: chopped(text, 80),
    "one line": lambda text: text.replace("\n", " "),
    "crlf": lambda text: wrapped(text, 50).replace("\n", "\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: f"│ {text} █".encode("utf-16"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-be"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "after a hole": lambda text: bytes(300_000) + text.encode(),
    "around a hole": lambda text: b"step 1\n" + bytes(9000) + text.encode() + bytes(99),
    "no-break spaces": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "colours": lambda text: text.replace(" ", "\x1b[0m \x1b[1;31m"),
    "colours without the escape": lambda text: text.replace(" ", " [0;31m"),
    "json": lambda text: json.dumps({"error": f"\x1b[31m{wrapped(text, 40)}"}),
    "json twice": lambda text: json.dumps(json.dumps(wrapped(text, 40))),
    "notebook": lambda text: json.dumps(wrapped(text, 40).splitlines(keepends=True), indent=1),
    "repr": lambda text: repr(RuntimeError(text)),
    "html": lambda text: html.escape(wrapped(text, 40)).replace("\n", "<br>"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "after a progress bar": lambda text: " 7%|█| 7/100\r" * 3000 + text,
    "quoted": prefixed("> > "),
    "boxed": prefixed("│ ", " │"),
    "torchrun": prefixed("[rank1]: "),
    "mpirun": prefixed("[1,12]<stderr>:"),
    "srun": prefixed(" 7: "),
    "ray": prefixed("\x1b[36m(Worker pid=812, ip=10.0.0.2)\x1b[0m "),
    "compose": prefixed("trainer-1  | "),
    "pytest": prefixed("E       "),
    "iso time": prefixed("2031-05-06T07:08:09.1234567Z "),
    "logging": prefixed("2031-05-06 07:08:09,123 - train - ERROR - "),
    "glog": prefixed("E0506 07:08:09.123456 4242 runner.cc:17] "),
    "vllm": prefixed("ERROR 05-06 07:08:09 [core.py:12] "),
    "syslog": prefixed("May  6 07:08:09 node3 python[4242]: "),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_each_format(name):
    text, cause, needed = MESSAGES[name]
    oom = only_oom(text)
    assert (oom["cause"], oom["needed_bytes"]) == (cause, needed)
    assert oom["fixes"]
    assert all(value is None or value >= 0 for value in oom["ledger"].values())
    assert "unknown" not in vramtrace("explain", "-", stdin=text).stdout.replace(
        "Cause: unknown", ""
    )


@pytest.mark.parametrize("paste", PASTES)
def test_however_it_was_pasted(paste):
    for name, (text, _, _) in MESSAGES.items():
        assert essence(only_oom(PASTES[paste](text))) == essence_as_printed(text), name


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "a log".encode("utf-16") + FRAGMENTED.encode().ljust(400),
            "UTF-16LE, which its byte order mark",
        ),
        (b"\xff\xfea\0\0\xdc" + FRAGMENTED.encode(), "not in the encoding"),
        (("│" * 99 + FRAGMENTED).encode("utf-16-le"), "save a log as UTF-8"),
        (bytes(9000), "nothing but zeros"),
    ],
    ids=["mixed", "broken", "unmarked", "zeros"],
)
def test_unreadable_text_gets_its_cause(content, cause):
    assert cause in vramtrace("explain", "-", stdin=content, status=2).error_line()


def test_a_line_may_break_anywhere():
    expected = essence(only_oom(FRAGMENTED))
    for at in range(1, len(FRAGMENTED)):
        assert essence(only_oom(f"{FRAGMENTED[:at]}\n{FRAGMENTED[at:]}")) == expected, at


def test_a_cut_message_never_gives_a_wrong_figure():
    whole = only_oom(FRAGMENTED)
    for length in range(FRAGMENTED.index("Tried"), len(FRAGMENTED), 3):
        oom = only_oom(FRAGMENTED[:length])
        assert oom["needed_bytes"] in (None, whole["needed_bytes"])
        for term in "capacity", "free", "allocated", "reserved":
            assert oom["ledger"][f"{term}_bytes"] in (None, whole["ledger"][f"{term}_bytes"])


def test_printed_inferred_and_unknown_figures_are_told_apart():
    oom = only_oom(FRAGMENTED)
    ledger = oom["ledger"]
    assert (oom["device"], oom["request_bytes"], oom["site"]["line"]) == (3, None, None)
    assert (ledger["allocated_bytes"], ledger["free_bytes"]) == (22.5 * GIB, 512 * MIB)
    assert (ledger["reserved_bytes"], ledger["other_processes_bytes"]) == (30.5 * GIB, 300 * MIB)
    assert ledger["stranded_bytes"] is ledger["direct_bytes"] is None
    assert set(oom["inferred"]) == {"reserved_bytes", "unseen_bytes"}
    assert "Reserved is allocated plus idle" in vramtrace("explain", "-", stdin=FRAGMENTED).stdout
    assert set(only_oom(SHAPE)["inferred"]) == {"needed_bytes"}
    assert "cause" in only_oom(MESSAGES["unnamed neighbour"][0])["inferred"]


@pytest.mark.parametrize(
    ("name", "wanted", "unwanted"),
    [
        ("fragmented", "expandable_segments:True", "TF_"),
        ("full", "smaller batch", "expandable_segments"),
        ("neighbour", "Stop process 12", "smaller batch"),
        ("fraction", "set_per_process_memory_fraction", "smaller batch"),
        ("bfc fragmented", "TF_GPU_ALLOCATOR", "torch"),
        ("jax with bfc", "XLA_CLIENT_MEM_FRACTION", "TF_"),
        ("cupy", "CUPY_GPU_MEMORY_LIMIT", "torch"),
        ("llama.cpp", "--n-gpu-layers", "torch"),
        ("darknet", "subdivisions", "torch"),
        ("nccl", "empty_cache", "expandable_segments"),
        ("host", "RAM", "nvidia-smi"),
    ],
)
def test_advice_fits_the_framework(name, wanted, unwanted):
    fixes = json.dumps(only_oom(MESSAGES[name][0])["fixes"])
    assert wanted in fixes
    assert unwanted not in fixes


TRACEBACK = """Traceback (most recent call last):
  File "{file}", line 41, in main
    loss.backward()
  File "/env/lib/python3.11/site-packages/torch/_tensor.py", line 581, in backward
    raise RuntimeError("CUDA out of memory")
"""


@pytest.mark.parametrize("file", ["/work/train.py", r"C:\new\train.py"])
@pytest.mark.parametrize(
    "paste", [str, json.dumps, lambda text: textwrap.indent(text, "[rank0]: ")]
)
def test_the_traceback_gives_the_site(file, paste):
    site = only_oom(paste(TRACEBACK.format(file=file) + FRAGMENTED))["site"]
    assert (site["file"], site["line"], site["function"]) == (file, 41, "main")


def test_an_earlier_traceback_gives_none():
    log = TRACEBACK.format(file="a.py").replace("CUDA", "") + "step done\n" * 500 + FRAGMENTED
    assert only_oom(log)["site"]["line"] is None


def test_ranks_that_write_at_once_in_a_long_log():
    noise = [f"[rank{step % 4}]: step {step}: 12.00 GiB free now\n" for step in range(50_000)]
    mixed = [
        f"[rank{rank}]: {line.replace('768', size)}\n"
        for line in ASYNC.splitlines()
        for rank, size in ((2, "600"), (0, "700"))
    ]
    summary = ASYNC.replace("768", "600")
    log = "".join(noise + mixed + noise) + summary
    assert [(oom["rank"], oom["needed_bytes"], oom["count"]) for oom in ooms(log)] == [
        (2, 600 * MIB, 2),
        (0, 700 * MIB, 1),
    ]
    assert [oom["log_line"] for oom in ooms(log, "--rank", 0)] == [50_002]
    assert "--rank" in vramtrace("explain", "-", "--rank", 9, stdin=log, status=2).error_line()


def test_tensorflows_totals_may_come_long_after_its_warning():
    chunks = "I bfc_allocator.cc:1089] InUse at 7f2a00000000 of size 1280 next 1\n" * 20_000
    oom = only_oom(BFC_WARNING + chunks + bfc_totals(7_900_000_000) + SHAPE + "\n" + SHAPE)
    assert (oom["cause"], oom["ledger"]["allocated_bytes"]) == ("capacity", 7_900_000_000)


def test_a_warning_that_tensorflow_calls_harmless():
    warning = BFC_WARNING.replace("256.00", "999.00") + "this is not a failure, but may mean\n"
    assert only_oom(warning)["fatal"] is False
    assert only_oom(warning + SHAPE)["needed_bytes"] == 256 * MIB


def test_another_limit_in_the_log_is_not_the_pools():
    assert only_oom(BFC_WARNING + "retry limit: 5\n")["cause"] == "unknown"


def test_more_messages_than_the_limit_are_counted():
    log = "\n".join(FRAGMENTED.replace("1.25 GiB", f"{size} bytes") for size in range(1, 1006))
    document = vramtrace_json("explain", "-", stdin=log)
    assert len(document["ooms"]) == 1000
    assert "5 more messages" in json.dumps(document)


def test_real_formats(corpus):
    with (corpus / "messages" / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        path = corpus / "messages" / row["file"]
        (oom,) = vramtrace_json("explain", path)["ooms"]
        needed = None if row["needed_bytes"] == "-" else int(row["needed_bytes"])
        assert (oom["cause"], oom["needed_bytes"]) == (row["cause"], needed), path.name
        for name, paste in PASTES.items():
            assert essence(only_oom(paste(path.read_text()))) == essence(oom), (path.name, name)
