"""Small made-up snapshots in PyTorch's layout."""

import io
import pickle
import zipfile

from support import MIB

BASE = 0x7F00_0000_0000
START_TIME = 1_700_000_000_000_000


def frames(line, file="/work/train.py", name="step"):
    return [
        {"filename": "??", "line": 0, "name": "at::empty(c10::IntArrayRef)"},
        {"filename": file, "line": line, "name": name},
        {"filename": "/work/train.py", "line": 99, "name": "<module>"},
    ]


def entry(action, offset, size, line=1, **more):
    fields = {"action": action, "addr": BASE + offset, "size": size, "stream": 0}
    return fields | {"frames": frames(line)} | more


def free(offset, size):
    return [entry("free_requested", offset, size), entry("free_completed", offset, size)]


def block(size, requested=None, line=1, state="active_allocated"):
    fields = {"size": size, "requested_size": requested or size, "state": state}
    return fields | {"frames": frames(line)}


def hole(size):
    return block(size, state="inactive")


def segment(offset, *blocks, **more):
    size = 0
    for item in blocks:
        item["address"] = BASE + offset + size
        size += item["size"]
    return {
        "device": 0,
        "address": BASE + offset,
        "total_size": size,
        "stream": 0,
        "segment_type": "small" if size == 2 * MIB else "large",
        "segment_pool_id": (0, 0),
        "is_expandable": False,
        "frames": [],
        "blocks": list(blocks),
    } | more


def snapshot(segments, *histories):
    for history in histories:
        for index, item in enumerate(history):
            item.setdefault("time_us", START_TIME + 10 * index)
    return {"segments": segments, "device_traces": list(histories)}


# It starts with 12 MiB live and a 3 MiB block that is then freed. The 19.5 MiB request takes its
# whole 20 MiB segment, which is returned before the end.
MID_RUN_FIGURES = {
    "allocations": 3,
    "peak_requested_bytes": 12 * MIB + 3 * MIB + 39 * MIB // 2 + 100,
    "peak_allocated_bytes": 12 * MIB + 3 * MIB + 20 * MIB + 512,
    "peak_reserved_bytes": 42 * MIB,
    "final_allocated_bytes": 12 * MIB + 512 + 2 * MIB,
    "final_reserved_bytes": 22 * MIB,
}


def mid_run():
    return snapshot(
        [
            segment(0, block(12 * MIB, line=10), block(2 * MIB, line=40), hole(6 * MIB)),
            segment(100 * MIB, block(512, 100, line=20), hole(2 * MIB - 512)),
        ],
        [
            entry("segment_alloc", 100 * MIB, 2 * MIB),
            entry("alloc", 100 * MIB, 100, line=20),
            entry("segment_alloc", 200 * MIB, 20 * MIB),
            entry("alloc", 200 * MIB, 39 * MIB // 2, line=30),
            *free(12 * MIB, 3 * MIB),
            *free(200 * MIB, 39 * MIB // 2),
            entry("segment_free", 200 * MIB, 20 * MIB),
            entry("alloc", 12 * MIB, 2 * MIB, line=40),
        ],
    )


def figures_of(device):
    return {key: device[key] for key in MID_RUN_FIGURES}


def saved_by_torch(data):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(data, 2))
        archive.writestr("archive/version", "3")
    return content.getvalue()


def saved_by_old_torch(data):
    parts = 0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}, data, []
    return b"".join(pickle.dumps(part, 2) for part in parts)
