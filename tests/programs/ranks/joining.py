"""Lets a script run as one rank alone, or as one of several that meet in the file $MEETING."""

import json
import os
import sys
from pathlib import Path

import torch
from torch import distributed


def join(backend, **options):
    if "MEETING" in os.environ:
        rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        options |= {
            "init_method": f"file://{os.environ['MEETING']}",
            "rank": rank,
            "world_size": size,
        }
    distributed.init_process_group(backend, **options)


def peaks():
    return {
        "allocated": torch.cuda.max_memory_allocated(),
        "reserved": torch.cuda.max_memory_reserved(),
    }


def network_sockets():
    held = {os.path.realpath(path).rpartition("/")[2] for path in Path("/proc/self/fd").iterdir()}
    tables = [path for name in ("tcp", "tcp6") if (path := Path("/proc/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return sum(f"socket:[{row[9]}]" in held for row in rows)


def report(results):
    free, total = torch.cuda.mem_get_info()
    results |= {
        "rank": distributed.get_rank(),
        "size": distributed.get_world_size(),
        "device": torch.cuda.current_device(),
        "outside": total - free - torch.cuda.memory_reserved(),
        "sockets": network_sockets(),
    }
    # One write, so that the lines of several ranks cannot mix.
    sys.stdout.write(json.dumps(results) + "\n")
    sys.stdout.flush()
