"""What is live after a run of trace records, worked out in the plainest way."""

from __future__ import annotations

from collections.abc import Iterable

from .trace import Record, Trace

MEMORY_NAMES = [
    "device",
    "pitched",
    "array",
    "virtual",
    "managed",
    "pinned",
    "registered",
    "imported",
]
EXPANDABLE = 1


class LiveState:
    """Fails on a record that contradicts those before it."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.driver: dict[int, Record] = {}
        self.blocks: dict[tuple[int, int], Record] = {}
        self.pending: set[tuple[int, int]] = set()
        self.ranges: set[tuple[int, int, int]] = set()
        self.reported: dict[int, int] = {}
        self.addresses: set[int] = set()
        for record in records:
            self.apply(record)

    def apply(self, record: Record) -> None:
        if record.kind == "driver_alloc":
            assert record.id not in self.driver
            assert not record.address or record.address not in self.addresses
            self.driver[record.id] = record
            self.addresses.add(record.address)
        elif record.kind == "driver_free":
            self.addresses.discard(self.driver.pop(record.id).address)
        elif record.kind.startswith("block_"):
            self.apply_to_block(record, (record.pool, record.address))
        elif record.kind == "segment_add":
            self.ranges.add((record.pool, record.address, record.address + record.size))
        elif record.kind == "segment_remove":
            self.remove_range(record.pool, record.address, record.address + record.size)
        elif record.kind == "pool_totals":
            self.reported[record.pool] = record.reserved

    def apply_to_block(self, record: Record, place: tuple[int, int]) -> None:
        assert (place in self.blocks) == (record.kind != "block_alloc"), record
        assert (place in self.pending) == (record.kind == "block_free_completed"), record
        if record.kind == "block_alloc":
            self.blocks[place] = record
        elif record.kind == "block_free_requested":
            self.pending.add(place)
        else:
            self.pending.discard(place)
            del self.blocks[place]

    def remove_range(self, pool: int, start: int, end: int) -> None:
        before = self.reserved()
        for owner, low, high in list(self.ranges):
            if owner == pool and low < end and start < high:
                self.ranges.remove((owner, low, high))
                self.ranges |= {(pool, a, b) for a, b in ((low, start), (end, high)) if a < b}
        assert before - self.reserved() == end - start

    def active(self) -> int:
        return sum(block.requested + block.rounding for block in self.blocks.values())

    def allocated(self) -> int:
        waiting = (self.blocks[place] for place in self.pending)
        return self.active() - sum(block.requested + block.rounding for block in waiting)

    def requested(self) -> int:
        return sum(block.requested for block in self.blocks.values())

    def reserved(self) -> int:
        return sum(high - low for _, low, high in self.ranges)

    def direct(self) -> dict[str, int]:
        """Bytes outside any pool, by kind of memory."""
        totals: dict[str, int] = {}
        for allocation in self.driver.values():
            if not allocation.pool:
                name = MEMORY_NAMES[allocation.memory]
                totals[name] = totals.get(name, 0) + allocation.size
        return totals


def state_at(trace: Trace, name: str) -> LiveState:
    """The state where the one range of this name begins."""
    (index,) = (
        index
        for index, event in enumerate(trace.events)
        if event.kind == "range_begin" and event.name == name
    )
    return LiveState(trace.events[:index])
