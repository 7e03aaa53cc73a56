"""The driver alone: contexts, rounding, the order of addresses, pools, and what NVML costs."""

import ctypes
import os
import statistics
import time
import uuid
from ctypes import byref, c_uint64
from functools import partial

from cuda_calls import (
    GIB,
    KIB,
    MIB,
    POOL_RESERVED,
    POOL_THRESHOLD,
    driver,
    free_and_total,
    free_bytes,
    nvml,
    nvml_memory,
    nvml_processes,
    open_card,
    or_else,
    pool_figure,
    resident_bytes,
)

from probe import serve

GRAPH_RESERVED = 2
LIMIT_STACK_SIZE = 0


def microseconds(call):
    began = time.perf_counter()
    call()
    return round((time.perf_counter() - began) * 1e6)


def nvml_start():
    identity = ctypes.create_string_buffer(16)
    driver("cuInit", 0)
    driver("cuDeviceGetUuid_v2", identity, 0)
    name = f"GPU-{uuid.UUID(bytes=identity.raw)}".encode()
    find = partial(nvml, "nvmlDeviceGetHandleByUUID", name, byref(c_uint64()))
    return {
        "init_microseconds": microseconds(partial(nvml, "nvmlInit_v2")),
        "first_look_up_microseconds": microseconds(find),
        "second_look_up_microseconds": microseconds(find),
    }


def context():
    residents = resident_bytes()
    open_card()
    free, total = free_and_total()
    return {
        "total_bytes": total,
        "context_bytes": total - free - residents,
        "resident_bytes": residents,
    }


def nvml_figures():
    open_card()
    memory = nvml_memory()
    return {
        "total_bytes": memory.total,
        "reserve_bytes": memory.reserved,
        "own_bytes": nvml_processes().get(os.getpid()),
    }


def cost_of(call):
    open_card()
    times = [microseconds(call) for _ in range(30)]
    return {"median_microseconds": statistics.median_low(times), "most_microseconds": max(times)}


def allocate(size):
    return driver.get("cuMemAlloc_v2", size)


def free_all(addresses):
    for address in addresses:
        driver("cuMemFree_v2", address)


def plain(size, count):
    open_card()
    before = free_bytes()
    addresses = [allocate(size) for _ in range(count)]
    taken = before - free_bytes()
    free_all(addresses)
    return {"taken_bytes": taken, "kept_bytes": before - free_bytes()}


def address_order(sizes):
    """PyTorch breaks ties between blocks by address. Offsets are from the first, in MiB."""
    open_card()
    addresses = [allocate(size * MIB) for size in sizes]
    middle = len(sizes) // 2
    driver("cuMemFree_v2", addresses[middle])
    again = allocate(sizes[middle] * MIB)
    free_all([*addresses[:middle], again, *addresses[middle + 1 :]])
    falls = sum(later < earlier for earlier, later in zip(addresses, addresses[1:]))
    return {
        "falling_percent": 100 * falls // (len(sizes) - 1),
        "reuses_hole": int(again == addresses[middle]),
        "offsets": [(address - addresses[0]) // MIB for address in addresses],
    }


class Pool:
    """The default pool, from empty."""

    def __init__(self, threshold):
        open_card()
        self.handle = driver.get("cuDeviceGetDefaultMemPool", 0)
        self.figures = {}
        driver("cuCtxSynchronize")
        driver("cuMemPoolTrimTo", self.handle, 0)
        driver("cuMemPoolSetAttribute", self.handle, POOL_THRESHOLD, byref(c_uint64(threshold)))

    def take(self, size):
        return driver.get("cuMemAllocAsync", size, 0)

    def give(self, addresses):
        for address in addresses:
            driver("cuMemFreeAsync", address, 0)

    def note(self, moment):
        self.figures[f"{moment}_bytes"] = pool_figure(self.handle, POOL_RESERVED)


def pool_growth(threshold):
    pool, blocks = Pool(threshold), []
    for size in (1, 31 * MIB, 2 * MIB, 100 * MIB, GIB + 1):
        blocks.append(pool.take(size))
        pool.note(f"after_{size}")
    pool.give(blocks)
    pool.note("freed")
    driver("cuCtxSynchronize")
    pool.note("synchronized")
    driver("cuMemPoolTrimTo", pool.handle, 100 * MIB)
    pool.note("trimmed")
    return pool.figures


def pool_holes(size):
    pool = Pool(64 * GIB)
    blocks = [pool.take(size) for _ in range(16)]
    pool.give(blocks[::2])
    driver("cuCtxSynchronize")
    pool.note("with_holes")
    large = pool.take(8 * size)
    pool.note("after_large")
    pool.give([*blocks[1::2], large])
    return pool.figures


def pool_under_pressure():
    pool = Pool(64 * GIB)
    pool.give([pool.take(GIB)])
    driver("cuCtxSynchronize")
    address = or_else(None, lambda: allocate(free_bytes() + 256 * MIB))
    pool.note("left")
    free_all([address] if address else [])
    return pool.figures | {"granted": int(bool(address))}


def graph_memory():
    open_card()
    stream, graph, reserved = driver.get("cuStreamCreate", 1), c_uint64(), c_uint64()
    driver("cuStreamBeginCapture_v2", stream, 0)
    for size in (100 * MIB, 40 * MIB):
        driver("cuMemFreeAsync", driver.get("cuMemAllocAsync", size, stream), stream)
    driver("cuStreamEndCapture", stream, byref(graph))
    executable = driver.get("cuGraphInstantiateWithFlags", graph, 0)
    driver("cuGraphLaunch", executable, stream)
    driver("cuStreamSynchronize", stream)
    driver("cuDeviceGetGraphMemAttribute", 0, GRAPH_RESERVED, byref(reserved))
    return {"reserved_bytes": reserved.value}


def growth(action):
    open_card()
    before = free_bytes()
    action()
    return {"growth_bytes": before - free_bytes()}


serve(
    {
        "NVML: start": nvml_start,
        "context": context,
        "NVML: figures": nvml_figures,
        "cost: NVML memory": partial(cost_of, nvml_memory),
        "cost: NVML compute processes": partial(cost_of, nvml_processes),
        "cost: NVML graphics processes": partial(cost_of, partial(nvml_processes, "Graphics")),
        "cost: cuMemGetInfo": partial(cost_of, free_bytes),
        "addresses: small segments": partial(address_order, [2] * 32),
        "addresses: large segments": partial(address_order, [20] * 16),
        "addresses: mixed": partial(address_order, [2, 20, 148, 2, 12, 20, 512, 2, 64, 20, 2, 394]),
        **{
            f"plain: 16 x {size}": partial(plain, size, 16)
            for size in (512, 300 * KIB, MIB, MIB + 1, 3 * MIB + 1, 21 * MIB, 256 * MIB + 1)
        },
        **{f"pool: threshold {size}": partial(pool_growth, size) for size in (0, 200 * MIB)},
        **{f"pool: holes of {size}": partial(pool_holes, size) for size in (5 * MIB, 64 * MIB)},
        "pool: under pressure": pool_under_pressure,
        "graph memory": graph_memory,
        "context: 32 streams": partial(
            growth, lambda: [driver.get("cuStreamCreate", 1) for _ in range(32)]
        ),
        "context: frames of 8 KiB": partial(
            growth, partial(driver, "cuCtxSetLimit", LIMIT_STACK_SIZE, 8 * KIB)
        ),
    }
)
