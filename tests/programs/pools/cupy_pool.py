"""Uses CuPy's pool from several threads, runs out of memory twice, and prints CuPy's counters."""

import _thread
import json
import sys
import threading

import cupy

MIB = 1 << 20
pool = cupy.get_default_memory_pool()
counters = {"allocations": 0, "peak_allocated": 0, "peak_reserved": 0, "errors": []}


def allocate(size):
    array = cupy.empty(size, "uint8")  # mark: allocate
    counters["allocations"] += 1
    counters["peak_allocated"] = max(counters["peak_allocated"], pool.used_bytes())
    counters["peak_reserved"] = max(counters["peak_reserved"], pool.total_bytes())
    return array


def fail(size):
    try:
        cupy.empty(size, "uint8")  # mark: fail
    except cupy.cuda.memory.OutOfMemoryError as error:
        counters["errors"].append(str(error))


class OwnHook(cupy.cuda.MemoryHook):
    name = "own"

    def malloc_postprocess(self, **arguments):
        counters["seen_by_own_hook"] = arguments["size"]


def in_bare_thread(work):
    done = threading.Event()
    _thread.start_new_thread(lambda: (work(), done.set()), ())
    done.wait()


cupy.empty(0)
for size in (1, 1000, 300 * MIB, 7 * MIB + 3):
    allocate(size)
kept = [allocate(20 * MIB)]
with OwnHook():
    kept.append(allocate(12345))

thread = threading.Thread(target=lambda: kept.append(allocate(400 * MIB)))
thread.start()
thread.join()
in_bare_thread(lambda: kept.append(allocate(33 * MIB)))
in_bare_thread(lambda: kept.pop(0))
pool.free_all_blocks()

if "--no-managed" not in sys.argv:
    managed = cupy.cuda.MemoryPool(cupy.cuda.malloc_managed)
    in_managed_pool = managed.malloc(5 * MIB)

fail(1500 * MIB)
pool.set_limit(size=800 * MIB)
fail(500 * MIB)

counters |= {"final_allocated": pool.used_bytes(), "final_reserved": pool.total_bytes()}
print(json.dumps(counters))
