"""Leaves tensors, pinned memory and a cuBLAS handle to PyTorch, and leaks one block of its own."""

import ctypes
import os

import torch

weights = torch.ones(1024, 1024, device="cuda")
product = weights @ weights
pinned = torch.empty(1 << 20, pin_memory=True)
driver, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64()
assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(5 << 20)) == 0  # mark: own
os._exit(0)
