"""Writes .vrt files from docs/trace-format.md alone, for histories that no program would make."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from pathlib import Path

HEADER = b"\x56\x2a\x4d\x18\x0c\0\0\0VRTRACE\n\1\0\0\0"
LARGEST_RAW_BLOCK = 1 << 17

# Kinds of memory.
MANAGED, PINNED, IMPORTED = 4, 5, 7


class Kind(IntEnum):
    STRING = 1
    PROPERTY = 2
    MODULE = 3
    FRAME = 4
    STACK = 5
    SYMBOL = 6
    THREAD = 7
    DEVICE = 8
    POOL = 9
    LAYER = 10
    SAME_LAYER = 11
    ROLE = 12
    SURVEY = 13
    KEEPER = 14
    KEPT = 15
    ALLOC = 16
    FREE = 17
    FREE_REQUESTED = 18
    FREE_COMPLETED = 19
    SEGMENT_ADD = 20
    SEGMENT_REMOVE = 21
    TOTALS = 22
    OOM = 23
    SETTING = 24
    EMPTY_CACHE = 25
    DRIVER_ALLOC = 32
    DRIVER_FREE = 33
    DRIVER_FAILURE = 34
    SAMPLE = 35
    NEIGHBOUR = 36
    LAUNCHES = 37
    READBACK = 38
    SWITCH_THREAD = 48
    STEP = 49
    RANGE_BEGIN = 50
    RANGE_END = 51
    NOTE = 52
    END = 53
    GAP = 64
    COUNTERS = 65


def varints(*values: int) -> bytes:
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def zigzag(difference: int) -> int:
    return 2 * difference if difference >= 0 else -2 * difference - 1


def record(kind: int, payload: bytes) -> bytes:
    return bytes([kind]) + varints(len(payload)) + payload


def stored_frame(content: bytes) -> bytes:
    """A zstd frame that holds its content unpacked, which needs no library."""
    out = b"\x28\xb5\x2f\xfd\xa0" + len(content).to_bytes(4, "little")
    for start in range(0, len(content), LARGEST_RAW_BLOCK):
        block = content[start : start + LARGEST_RAW_BLOCK]
        is_last = start + len(block) == len(content)
        out += (len(block) << 3 | is_last).to_bytes(3, "little") + block
    return out


class MadeTrace:
    """Device 1 is GPU 0, and pool 1 is PyTorch's on it unless `pool` gives a kind and flags."""

    def __init__(self, capacity: int = 0, pool: tuple[int, int] = (1, 0), name: str = "") -> None:
        self.chunks: list[bytes] = []
        self.time = 0
        self._definitions = bytearray()
        self._counts = dict.fromkeys(Kind, 0)
        self._begin_chunk()
        self.define(Kind.DEVICE, 0, 0, 0, capacity)
        self.define(Kind.POOL, pool[0], 1, name or 0, pool[1])

    def _begin_chunk(self) -> None:
        self._records, self._times = bytearray(), bytearray()
        self._address = 0
        self._base_time = self._last_time = self.time

    def _add_definition(self, kind: Kind, payload: bytes) -> int:
        self._definitions += record(kind, payload)
        self._counts[kind] += 1
        return self._counts[kind]

    def string(self, text: str | bytes) -> int:
        return self._add_definition(Kind.STRING, text.encode() if isinstance(text, str) else text)

    def define(self, kind: Kind, *fields: int | str | bytes) -> int:
        numbers = [field if isinstance(field, int) else self.string(field) for field in fields]
        return self._add_definition(kind, varints(*numbers))

    def call(self, parent: int, frame: int) -> int:
        return self.define(Kind.STACK, frame, self._counts[Kind.STACK] + 1 - parent)

    def python(self, file: str | bytes, line: int, function: str = "main", parent: int = 0) -> int:
        return self.call(parent, self.define(Kind.FRAME, 1, 0, 0, function, file, line))

    def native(self, module: str, function: str, parent: int = 0) -> int:
        frame = self.define(Kind.FRAME, 0, self.define(Kind.MODULE, module, 0), 0x1234)
        self.define(Kind.SYMBOL, frame, function)
        return self.call(parent, frame)

    def event(self, kind: int, *fields: int, after: int = 1) -> None:
        """Adds an event, `after` microseconds after the one before."""
        numbers = list(fields)
        if Kind.ALLOC <= kind <= Kind.FREE_COMPLETED:
            numbers[0], self._address = zigzag(fields[0] - self._address), fields[0]
        self.time += after
        self._records += record(kind, varints(*numbers))
        self._times += varints(zigzag(self.time - self._last_time))
        self._last_time = self.time

    def own_segment(self, address: int, size: int, stack: int = 0) -> None:
        """A block that fills a new segment of pool 1."""
        self.event(Kind.SEGMENT_ADD, address, 1, stack, size)
        self.event(Kind.ALLOC, address, 1, stack, size)

    def flush(self, *, checkpoint: bool = False) -> None:
        """Ends the chunk. As a checkpoint, its records restate what is live."""
        if self._definitions:
            self.chunks.append(b"\1" + self._definitions)
            self._definitions = bytearray()
        if self._records:
            head = varints(3, self._base_time) if checkpoint else varints(2)
            sizes = varints(self._base_time, len(self._records))
            self.chunks.append(head + sizes + self._records + self._times)
        self._begin_chunk()

    def write(
        self, path: Path, status: int | None = 0, pack: Callable[[bytes], bytes] = stored_frame
    ) -> Path:
        """Without a status the trace has no end."""
        if status is not None:
            self.event(Kind.END, status + 1)
        self.flush()
        path.write_bytes(HEADER + b"".join(map(pack, self.chunks)))
        return path
