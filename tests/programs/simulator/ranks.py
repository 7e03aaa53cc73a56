"""Two ranks reduce a number. Then one ends, and the other prints what NCCL told it each time."""

import ctypes
import json
import os
from ctypes import byref, c_int64, c_size_t, c_void_p

INT64, SUM, DEFAULT_DIRECTION = 4, 0, 4


class UniqueId(ctypes.Structure):
    _fields_ = (("internal", ctypes.c_char * 128),)


nccl, runtime = ctypes.CDLL("libnccl.so.2"), ctypes.CDLL("libcudart.so.13")
nccl.ncclGetLastError.restype = ctypes.c_char_p
identity, communicator, buffer = UniqueId(), c_void_p(), c_void_p()
assert nccl.ncclGetUniqueId(byref(identity)) == 0
rank = int(os.fork() == 0)
value, size = c_int64(rank + 1), c_size_t(8)


def reduce():
    runtime.cudaMemcpy(buffer, byref(value), size, DEFAULT_DIRECTION)
    status = nccl.ncclAllReduce(buffer, buffer, c_size_t(1), INT64, SUM, communicator, None)
    runtime.cudaMemcpy(byref(value), buffer, size, DEFAULT_DIRECTION)
    return [status, value.value]


assert runtime.cudaSetDevice(rank) == runtime.cudaMalloc(byref(buffer), size) == 0
status = nccl.ncclCommInitRank(byref(communicator), 2, identity, rank)
together = None if status else reduce()
if rank == 0:
    alone = None if status else reduce()
    print(json.dumps([status, nccl.ncclGetLastError(None).decode(), together, alone]))
