"""Made traces of a training job's ranks."""

from support import GIB, MIB
from support.made_trace import Kind, MadeTrace

BASE = 1 << 40
POOL = 2


def rank_trace(rank, capacity=8 * GIB):
    """Only a pool with this name is replayed."""
    trace = MadeTrace(capacity)
    assert trace.define(Kind.POOL, 1, 1, "PyTorch", 0) == POOL
    for key, value in {"rank": rank, "pid": 100 + rank, "host": "node", "device_count": 2}.items():
        trace.define(Kind.PROPERTY, key, str(value))
    return trace


def allocate(trace, address, size, stack):
    trace.event(Kind.SEGMENT_ADD, address, POOL, stack, size)
    trace.event(Kind.ALLOC, address, POOL, stack, size)


def training(rank, batch, steps=12):
    """A loop that leaks, and whose cache creeps."""
    trace = rank_trace(rank)
    line = trace.python("/job/train.py", 10)
    model = trace.python("/job/lib/site-packages/model.py", 3, "forward", line)
    native = trace.native("/job/libown.so", "allocate")
    name = trace.string("work")
    trace.event(Kind.DRIVER_ALLOC, 1, 1, native, 0, MIB, 100 * BASE)
    trace.event(Kind.READBACK, 1, line, 4)
    trace.event(Kind.STEP, line)
    for step in range(1, steps + 1):
        trace.event(Kind.RANGE_BEGIN, step, name)
        allocate(trace, step * BASE, 20 * MIB, model)
        allocate(trace, step * BASE + GIB, (batch + step) * 20 * MIB, line)
        trace.event(Kind.FREE, step * BASE + GIB, POOL, line)
        trace.event(Kind.RANGE_END, step)
        trace.event(Kind.STEP, line)
    return trace
