"""Uses RMM's pool, and prints its own counts. It ends by asking for more than the pool's maximum.

RMM has NVIDIA's runtime inside, which the simulated GPU cannot serve. Given `driver`, the pool
gets its memory through two callbacks to the driver, and so never needs that runtime.
"""

import ctypes
import json
import sys

import rmm

MIB = 1 << 20


def resource_on_driver():
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0

    def allocate(size, _stream):
        address = ctypes.c_uint64()
        if driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)):
            raise MemoryError
        return address.value

    def free(address, _size, _stream):
        driver.cuMemFree_v2(ctypes.c_uint64(address))

    return rmm.mr.CallbackMemoryResource(allocate, free)


def main():
    upstream = resource_on_driver() if "driver" in sys.argv else rmm.mr.CudaMemoryResource()
    pool = rmm.mr.PoolMemoryResource(upstream, 64 * MIB, maximum_pool_size=512 * MIB)
    counted = rmm.mr.StatisticsResourceAdaptor(pool)

    kept = []
    for turn in range(1, 7):
        kept.append(counted.allocate(10 * MIB))  # mark: kept
        counted.deallocate(counted.allocate(turn * 20 * MIB), turn * 20 * MIB)
    counts, reserved = counted.allocation_counts, pool.pool_size()
    try:
        counted.allocate(500 * MIB)  # mark: refused
    except MemoryError:
        print(json.dumps([counts.total_count, counts.peak_bytes, reserved]))
    for address in kept:
        counted.deallocate(address, 10 * MIB)


main()
