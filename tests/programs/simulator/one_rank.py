"""Makes the NCCL calls that its arguments name, as rank $RANK of $WORLD_SIZE. For each it prints
the MiB that the card lost, and the first four numbers received."""

import ctypes
import json
import os
import sys
from ctypes import byref, c_int64, c_size_t, c_void_p

INT64, SUM, DEFAULT_DIRECTION = 4, 0, 4
RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
ONE, MANY = c_size_t(1), c_size_t(1 << 20)


class UniqueId(ctypes.Structure):
    _fields_ = (("internal", ctypes.c_char * 128),)


nccl, runtime = ctypes.CDLL("libnccl.so.2"), ctypes.CDLL("libcudart.so.13")
group, sent, received = c_void_p(), c_void_p(), c_void_p()


def exchange():
    """With the first four ranks, as PyTorch's all-to-all does."""
    nccl.ncclGroupStart()
    for peer in range(4):
        nccl.ncclRecv(c_void_p(received.value + 8 * peer), ONE, INT64, peer, group, None)
        nccl.ncclSend(c_void_p(sent.value + 8 * peer), ONE, INT64, peer, group, None)
    return nccl.ncclGroupEnd()


CALLS = {
    "start": lambda: nccl.ncclCommInitRank(byref(group), SIZE, UniqueId(), RANK),
    "sum": lambda: nccl.ncclAllReduce(sent, received, ONE, INT64, SUM, group, None),
    "large_sum": lambda: nccl.ncclAllReduce(sent, received, MANY, INT64, SUM, group, None),
    "gather": lambda: nccl.ncclAllGather(sent, received, ONE, INT64, group, None),
    "all_to_all": lambda: nccl.ncclAlltoAll(sent, received, ONE, INT64, group, None),
    "exchange": exchange,
    "end": lambda: nccl.ncclCommDestroy(group),
}


def free_mib():
    free, total = c_size_t(), c_size_t()
    assert runtime.cudaMemGetInfo(byref(free), byref(total)) == 0
    return free.value >> 20


for buffer in sent, received:
    assert runtime.cudaMalloc(byref(buffer), c_size_t(8 << 20)) == 0
results = []
for name in sys.argv[1:]:
    numbers, before = (c_int64 * 4)(3, 4, 5, 6), free_mib()
    runtime.cudaMemcpy(sent, numbers, c_size_t(32), DEFAULT_DIRECTION)
    runtime.cudaMemset(received, 0, c_size_t(32))
    assert CALLS[name]() == 0, name
    runtime.cudaMemcpy(numbers, received, c_size_t(32), DEFAULT_DIRECTION)
    results.append([before - free_mib(), list(numbers)])
print(json.dumps(results))
