"""Uses each feature of PyTorch's allocator, and prints its own counters at named moments."""

import gc
import json
import threading

import torch

MIB = 1 << 20
moments = {}
facts = {}


def moment(name):
    stats = torch.cuda.memory_stats()
    names = "allocated_bytes", "active_bytes", "requested_bytes", "reserved_bytes"
    moments[name] = [stats[f"{counter}.all.current"] for counter in names]
    torch.cuda.nvtx.range_push(name)
    torch.cuda.nvtx.range_pop()


def block(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def fail(size):
    try:
        block(size)
    except torch.cuda.OutOfMemoryError as error:
        return str(error)
    raise AssertionError("that should not have fitted")


def raw_allocations():
    address = torch.cuda.caching_allocator_alloc(3 * MIB + 1)  # mark: raw
    moment("raw")
    torch.cuda.caching_allocator_delete(address)


def deferred_frees():
    sides = [torch.cuda.Stream(), torch.cuda.Stream()]
    shared = block(30 * MIB + 5)
    for side in sides:
        with torch.cuda.stream(side):
            block(7 * MIB + 3).zero_()
            torch.cuda._sleep(200_000_000)
        shared.record_stream(side)
    del shared
    moment("pending")
    sides[0].synchronize()
    block(1)
    moment("one stream done")
    torch.cuda.synchronize()
    block(1)
    moment("completed")


def graph_pool():
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        block(44 * MIB).zero_()
    torch.cuda.empty_cache()
    moment("graph alive")
    del graph
    moment("graph gone")
    torch.cuda.empty_cache()
    moment("graph released")


def memory_pool():
    facts["has MemPool"] = hasattr(torch.cuda, "use_mem_pool")
    if not facts["has MemPool"]:
        return
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        kept = block(46 * MIB)
    outside = block(48 * MIB)
    moment("MemPool")
    del kept, outside, pool
    gc.collect()
    torch.cuda.empty_cache()


def fraction():
    torch.cuda.set_per_process_memory_fraction(0.125)
    total = facts["total"] = torch.cuda.mem_get_info()[1]
    facts["limited"] = fail(total // 4 + 1)
    torch.cuda.set_per_process_memory_fraction(1.0)
    fail(2 * total + 1)
    moment("after OOMs")


def changed_settings():
    torch.cuda.empty_cache()
    change = getattr(torch._C, "_accelerator_setAllocatorSettings", None)
    (change or torch.cuda.memory._set_allocator_settings)("expandable_segments:True")
    first, middle, last = (block(size * MIB) for size in (30, 100, 30))
    small = block(1000)
    moment("expanded")
    del middle
    torch.cuda.empty_cache()  # mark: empty
    moment("hole")
    del first, last, small


class Scratch(torch.autograd.Function):
    @staticmethod
    def forward(context, tensor, size):
        context.size = size
        return tensor.clone()

    @staticmethod
    def backward(context, gradient):
        block(context.size)  # mark: in backward
        return gradient, None


def concurrent_backward_passes():
    def loss(size):
        return Scratch.apply(torch.ones(4, device="cuda", requires_grad=True), size).sum()

    def first():
        for _ in range(20):
            loss(1001).backward()  # mark: first backward

    def second():
        for _ in range(20):
            loss(1002).backward()  # mark: second backward

    threads = [threading.Thread(target=target) for target in (first, second)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def other_recorders():
    torch.cuda.memory._record_memory_history()
    activities = [torch.profiler.ProfilerActivity.CPU]
    with torch.profiler.profile(activities=activities, profile_memory=True) as profiler:
        kept = block(5 * MIB)
    history = torch.cuda.memory._snapshot()["device_traces"][0]
    torch.cuda.memory._record_memory_history(None)
    facts["history"] = [entry["size"] for entry in history if entry["action"] == "alloc"]
    (event,) = (event for event in profiler.events() if event.name == "aten::empty")
    facts["profiled"] = getattr(event, "device_memory_usage", None) or event.cuda_memory_usage
    moment("recorded twice")
    del kept


for feature in (
    raw_allocations,
    deferred_frees,
    graph_pool,
    memory_pool,
    fraction,
    concurrent_backward_passes,
    other_recorders,
    changed_settings,
):
    feature()

stats = torch.cuda.memory_stats()
facts["allocations"] = stats["allocation.all.allocated"]
facts["peaks"] = [stats[f"{n}_bytes.all.peak"] for n in ("requested", "allocated", "reserved")]
facts["version"] = torch.__version__
print(json.dumps({"moments": moments, **facts}))
