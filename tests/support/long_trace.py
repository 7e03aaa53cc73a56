"""Millions of made events, for the benchmarks."""

from __future__ import annotations

import random
import subprocess

from . import MIB
from .made_trace import Kind, MadeTrace, varints

SEGMENTS, SLOTS, SLOT_BYTES = 1000, 10, 2 * MIB
STACKS, DEPTH = 2000, 40
CHUNK_EVENTS = 100_000


def pack(chunk: bytes) -> bytes:
    command = ["zstd", "--check", f"--stream-size={len(chunk)}"]
    return subprocess.run(command, input=chunk, capture_output=True, check=True).stdout


def make_stacks(trace: MadeTrace) -> list[int]:
    frames = [
        trace.define(Kind.FRAME, 1, 0, 0, "forward", f"/home/a/layer{line % 50}.py", line)
        for line in range(1, 2001)
    ]
    stacks = []
    for _ in range(STACKS):
        stack = 0
        for frame in random.sample(frames, DEPTH):
            stack = trace.call(stack, frame)
        stacks.append(stack)
    return stacks


def add_steps(trace: MadeTrace, stacks: list[int], slots: list[int], *, is_loop: bool) -> None:
    """Sizes, places and stacks are random. In a loop, every step has the same ones."""
    for _ in range(CHUNK_EVENTS // (2 * len(slots))):
        if is_loop:
            random.seed(2)
        for address in random.sample(slots, len(slots)):
            size = random.randrange(512, SLOT_BYTES - 512)
            stack = random.choice(stacks)
            trace.event(
                Kind.ALLOC, address, 1, stack, size, -size % 512, after=random.randrange(40)
            )
        for address in random.sample(slots, len(slots)):
            trace.event(Kind.FREE, address, 1, random.choice(stacks), after=random.randrange(40))


def packed_history(trace: MadeTrace, events: int, *, is_loop: bool) -> tuple[bytes, list[bytes]]:
    """Half of 10,000 blocks stay live, and each step allocates and frees the other half."""
    random.seed(1)
    stacks = make_stacks(trace)
    slots: list[int] = []
    for segment in range(SEGMENTS):
        start = (127 << 40) - segment * 32 * MIB
        trace.event(Kind.SEGMENT_ADD, start, 1, 0, SLOTS * SLOT_BYTES)
        slots += range(start, start + SLOTS * SLOT_BYTES, SLOT_BYTES)
    for address in slots[::2]:
        trace.event(Kind.ALLOC, address, 1, random.choice(stacks), SLOT_BYTES)
    trace.flush()
    head = b"".join(map(pack, trace.chunks))

    began = trace.time
    add_steps(trace, stacks, slots[1::2], is_loop=is_loop)
    trace.flush()
    body = trace.chunks[-1][len(varints(2, began)) :]
    chunks = [
        pack(varints(2, began + number * (trace.time - began)) + body)
        for number in range(events // CHUNK_EVENTS)
    ]
    return head, chunks
