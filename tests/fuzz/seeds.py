"""seeds.py NAME FOLDER writes the inputs from which that fuzzer starts."""

import base64
import gzip
import json
import pickle
import sys
from pathlib import Path

from inputs import made_messages, made_profiles
from inputs.made_snapshots import (
    block,
    entry,
    free,
    hole,
    mid_run,
    saved_by_old_torch,
    saved_by_torch,
    segment,
    snapshot,
)
from support import GIB, MIB
from support.made_trace import Kind, record, varints


def message_seeds():
    traceback = 'Traceback (most recent call last):\n  File "C:\\\\a.py", line 4, in f\n'
    for text, _, _ in made_messages.MESSAGES.values():
        yield text.encode()
    text = traceback + made_messages.FRAGMENTED
    for prefix in "[rank1]: ", "[1,2]<stderr>:", "3: (A pid=1) ", "E0506 07:08:09 1 a.cc:1] ":
        yield "".join(prefix + line for line in text.splitlines(keepends=True)).encode()
    yield text.encode("utf-16")
    yield json.dumps(f"\x1b[31m{text}\x1b]0;title\a<br>&quot;").encode()
    yield gzip.compress(text.encode())
    yield "".join(
        f"{at}.5 (W pid={at % 2}) {line}\n" for at, line in enumerate(2 * text.split(". "))
    ).encode()
    frames = [
        *("Cell In[1], line 2, in f(x)", "File ~/a.py:3, in A.f(x)", "/a.py in f(x)", "--> 3 g()"),
        *(
            "\u2502 /a/b \u2502",
            "\u2502 c.py:4 in \u2502",
            "\u2502 f \u2502",
            "in <cell>:1",
            made_messages.FRAGMENTED,
        ),
    ]
    yield "\n".join(frames).encode()
    outputs = [
        {"evalue": "OOM", "traceback": frames},
        {"text": text},
        {"data": {"text/plain": frames}},
    ]
    yield json.dumps({"nbformat": 4, "cells": [{"outputs": outputs}]}).encode()
    ggml = made_messages.MESSAGES["llama.cpp"][0]
    yield f"ollama n_ctx = 9\n{ggml}\nllama runner started in\nerror loading model".encode()


def snapshot_seeds():
    pending = block(MIB * 2, state="active_pending_free")
    expandable = snapshot(
        [segment(0, block(20 * MIB), pending, hole(18 * MIB), is_expandable=True)],
        [
            entry("segment_map", 20 * MIB, 60 * MIB, pool_id=(0, 1)),
            entry("alloc", 20 * MIB, 2 * MIB),
            entry("alloc", 22 * MIB, 40 * MIB, block_size=41 * MIB),
            entry("free_requested", 20 * MIB, 2 * MIB),
            entry("oom", 0, GIB, device_free=MIB),
            *free(22 * MIB, 40 * MIB),
            entry("segment_unmap", 60 * MIB, 20 * MIB),
            entry("segment_unmap", 40 * MIB, 20 * MIB),
        ],
    )
    extras = {
        "external_annotations": [
            {"stage": stage, "name": "step", "time_us": 2 << 50} for stage in ("START", "END")
        ],
        "allocator_settings": {
            "PYTORCH_CUDA_ALLOC_CONF": "max_split_size_mb:20",
            "max_split_size": 20 * MIB,
            "roundup_power2_divisions": {"1": 2},
        },
    }
    for data in mid_run(), mid_run() | extras, expandable, mid_run()["segments"]:
        yield pickle.dumps(data, 2)
        yield pickle.dumps(data, 5)
    yield json.dumps(expandable | extras).encode()
    yield saved_by_torch(mid_run())
    yield saved_by_old_torch(mid_run())
    content = pickle.dumps(mid_run())
    yield gzip.compress(content)
    yield b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content
    yield b'<script>local_files = [{"base64": "' + base64.b64encode(content) + b'"}]'


def profile_seeds():
    yield json.dumps(made_profiles.two_steps()).encode()
    yield json.dumps(made_profiles.profile(made_profiles.missed_events())).encode()
    yield json.dumps(made_profiles.RAW_TIMELINE).encode()
    yield json.dumps(made_profiles.PLOTTED_TIMELINE).encode()


def records(*rows):
    """Each row is a kind and its fields, as in docs/trace-format.md, or a string."""
    return b"".join(
        record(Kind.STRING, row.encode())
        if isinstance(row, str)
        else record(row[0], varints(*row[1:]))
        for row in rows
    )


def trace_seeds():
    """In the form that trace_fuzzer.c takes."""
    definitions = b"\1" + records(
        *("train.py", "forward", "backward", "limit", "900000000", "libnccl.so", "simulated"),
        *((2, 7, 1), (3, 6), (4, 1, 0, 0, 2, 1, 7), (4, 1, 0, 0, 3, 1, 9), (4, 0, 1, 4096)),
        *((5, 1, 1), (5, 2, 1), (5, 3, 1), (6, 3, 2, 1, 5), (7, 1, 1), (7, 2, 2)),
        *((8, 0, 1, 1, GIB), (8, 1), (9, 1, 1, 1), (9, 2, 1, 1, 3), (9, 6, 2, 1, 4)),
    )
    state = [
        *((48, 1), (32, 1, 1, 3, 0, 20 * MIB, GIB, 1), (20, GIB, 1, 1, 20 * MIB)),
        *((20, 2 * GIB, 1, 1, 40 * MIB, 1, 1, 1, 20 * MIB), (16, 2 * GIB, 1, 1, MIB, 512)),
        *((32, 2, 1, 3, 0, MIB, 4096), (32, 3, 1, 3, 4, MIB), (32, 4, 1, 3, 5, MIB)),
        *((35, 1, GIB, MIB, 90 * MIB, MIB), (36, 1, 77, MIB), (50, 1, 2), (24, 1, 4, 5)),
    ]
    step = [(16, 4 * MIB, 1, 2, MIB), (18, 0, 1, 2), (19, 0, 1), (17, 4 * MIB - 1, 1), (49, 1)]
    failures = [(34, 1, 1, 0, GIB, 2, 1), (23, 1, 2, GIB, GIB), (34, 1, 3, 0, MIB, 2), (52, 1)]
    ending = [
        *((22, 2, MIB, 2 * MIB), (25, 1), (26, 1, 1), (21, 2 * GIB, 1, 1, 20 * MIB), (33, 2, 1)),
        *((37, 9), (38, 1, 1, 8), (51, 1), (53, 1)),
    ]
    checkpoint = b"\3" + records(*state, (65, 1, 1, 99, GIB, GIB, GIB))
    for pieces in (
        [b"\2" + records(*state, *step, *failures, *ending)],
        [b"\2" + records(*state, *step), checkpoint, b"\5\x28\xb5\x2f\xfd"],
        [b"\2" + records(*state, (64, 1, 5, 5)), checkpoint, b"\2" + records(*failures)],
        [checkpoint, b"\2" + records(*ending), b"\4\2\0\2\x31\0\2"],
    ):
        yield b"\xff|\xff".join([definitions, *pieces])


def main(name, folder):
    seeds = {
        "message": message_seeds,
        "snapshot": snapshot_seeds,
        "profile": profile_seeds,
        "trace": trace_seeds,
    }[name]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for index, content in enumerate(seeds()):
        (Path(folder) / f"seed-{index}").write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
