"""The CUDA runtime's allocator, for tests that need not pay for `import torch`."""

import ctypes

runtime = ctypes.CDLL("libcudart.so.13")


def allocate(mebibytes):
    address = ctypes.c_void_p()
    assert runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(mebibytes << 20)) == 0
    return address


def free(address):
    assert runtime.cudaFree(address) == 0
