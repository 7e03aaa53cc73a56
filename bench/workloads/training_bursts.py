"""Trains the example transformer for as many steps as each line of input asks, and reports the cost."""

import ctypes
import json
import os
import struct
import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))
from transformer import LanguageModel

VOCABULARY = 10_000
PERF_EVENT_OPEN = 298


def open_instruction_counter() -> int:
    """Counts user-space instructions in this thread and all later ones; -1 without a PMU."""
    hardware, size, instructions = 0, 64, 1
    inherit, exclude_kernel, exclude_hypervisor = 1 << 1, 1 << 5, 1 << 6
    flags = inherit | exclude_kernel | exclude_hypervisor
    attributes = struct.pack("IIQ24xQ16x", hardware, size, instructions, flags)
    return int(ctypes.CDLL(None).syscall(PERF_EVENT_OPEN, attributes, 0, -1, -1, 0))


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    counter = open_instruction_counter()
    if "--record-history" in sys.argv:
        torch.cuda.memory._record_memory_history()
    with torch.device("cuda"):
        model = LanguageModel(VOCABULARY, width=512, layers=12)
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(VOCABULARY, (8, 128), device="cuda")

    for line in sys.stdin:
        for _ in range(int(line)):
            loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        totals = {
            "seconds": time.process_time(),
            "instructions": struct.unpack("Q", os.read(counter, 8))[0] if counter >= 0 else None,
            "allocations": torch.cuda.memory_stats()["allocation.all.allocated"],
            "resident_bytes": resident_bytes(),
        }
        print(json.dumps(totals), flush=True)


if __name__ == "__main__":
    main()
