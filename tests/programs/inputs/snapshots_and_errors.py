"""Leaves PyTorch's own snapshots, profiles and error messages in the working folder, and prints its
counters for each."""

import json
import random
import traceback
from pathlib import Path

import torch
from torch.cuda import _memory_viz, memory

MIB = 1 << 20
DEFAULTS = "expandable_segments:False"


def tensor(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")  # mark: tensor


def churn(live, chooser, steps):
    side = torch.cuda.Stream()
    for _ in range(steps):
        if len(live) > chooser.randrange(40):
            live.pop(chooser.randrange(len(live)))
        elif chooser.random() < 0.1:
            with torch.cuda.stream(side):
                live.append(tensor(chooser.randrange(1, 8 * MIB)))
            live[-1].record_stream(torch.cuda.current_stream())
        else:
            live.append(tensor(chooser.randrange(1, chooser.choice([2, 12, 60]) * MIB)))
        if chooser.random() < 0.02:
            torch.cuda.empty_cache()


def start_afresh(settings):
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    torch._C._accelerator_setAllocatorSettings(settings)


def counters():
    stats = torch.cuda.memory_stats()
    return {
        "allocations": stats["allocation.all.allocated"],
        "peak_requested_bytes": stats["requested_bytes.all.peak"],
        "peak_allocated_bytes": stats["allocated_bytes.all.peak"],
        "peak_reserved_bytes": stats["reserved_bytes.all.peak"],
        "final_allocated_bytes": stats["allocated_bytes.all.current"],
        "final_reserved_bytes": stats["reserved_bytes.all.current"],
    }


def snapshot(name, settings=DEFAULTS, steps_before=0):
    start_afresh(settings)
    chooser, live = random.Random(name), []
    churn(live, chooser, steps_before)
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.reset_accumulated_memory_stats()
    memory._record_memory_history(stacks="python")
    churn(live, chooser, 1500)
    memory._dump_snapshot(f"{name}.pickle")
    Path(f"{name}.html").write_text(_memory_viz.trace_plot(memory._snapshot()))
    if name == "mid_run":
        torch.save(memory._snapshot(), "saved.pt")
        torch.save(memory._snapshot(), "saved-old.pt", _use_new_zipfile_serialization=False)
        Path("saved.json").write_text(json.dumps(memory._snapshot()))
    memory._record_memory_history(enabled=None)
    return counters()


def failure(name, size):
    try:
        tensor(size)
    except torch.OutOfMemoryError:
        Path(f"{name}.log").write_text(traceback.format_exc())
    free, capacity = torch.cuda.mem_get_info()
    return {
        "allocated_bytes": torch.cuda.memory_allocated(),
        "reserved_bytes": torch.cuda.memory_reserved(),
        "free_bytes": free,
        "capacity_bytes": capacity,
    }


def failures():
    start_afresh(DEFAULTS)
    free = torch.cuda.mem_get_info()[0]
    found = {"impossible": failure("impossible", 4 * free)}
    memory._record_memory_history(stacks="python")
    large = tensor(free - 64 * MIB)
    found["capacity"] = failure("capacity", 500 * MIB)
    del large
    pin = tensor(2 * MIB)
    found["fragmentation"] = failure("fragmentation", free - 32 * MIB)
    del pin
    start_afresh(DEFAULTS)
    memory._dump_snapshot("failures.pickle")
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        tensor(free // 2)
    found["private_pool"] = failure("private_pool", free * 3 // 4)
    torch.cuda.set_per_process_memory_fraction(0.1)
    found["limit"] = failure("limit", free // 2)
    return found


def profiled():
    start_afresh(DEFAULTS)
    model = torch.nn.Sequential(torch.nn.Linear(512, 2048), torch.nn.Linear(2048, 512)).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    kept = []

    def step():
        kept.append(torch.ones(1024, 512, device="cuda"))  # mark: kept
        model(kept[-1]).sum().backward()
        optimizer.step()
        optimizer.zero_grad()

    step()
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.reset_accumulated_memory_stats()
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU],
        schedule=torch.profiler.schedule(wait=0, warmup=0, active=10, repeat=1),
        profile_memory=True,
        record_shapes=True,
        with_stack=True,
    ) as profiler:
        for _ in range(10):
            step()
            profiler.step()
    profiler.export_chrome_trace("profile.json")
    for name in "timeline.json", "timeline.raw.json.gz":
        profiler.export_memory_timeline(name, "cuda:0")
    return counters() | {"peak_requested_bytes": None}


snapshots = {
    "from_empty": snapshot("from_empty"),
    "mid_run": snapshot("mid_run", steps_before=300),
    "rounded": snapshot("rounded", "roundup_power2_divisions:4", 300),
    "unsplit": snapshot("unsplit", f"{DEFAULTS},max_split_size_mb:32", 300),
    "expandable": snapshot("expandable", "expandable_segments:True", 300),
}
messages = failures()
Path("summary.log").write_text(torch.cuda.memory_summary())
summary = {"ooms": torch.cuda.memory_stats()["num_ooms"], "reserved": torch.cuda.memory_reserved()}
profile = profiled()
torch.save({"weight": torch.zeros(2)}, "zip.pt")
torch.save({"weight": torch.zeros(2)}, "legacy.pt", _use_new_zipfile_serialization=False)
print(
    json.dumps(
        {"snapshots": snapshots, "messages": messages, "profile": profile, "summary": summary}
    )
)
