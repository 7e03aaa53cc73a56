import torch
from parts import BYTES, MIB, free_bytes

square = torch.empty(64, 64, device="cuda")
cached = torch.empty(free_bytes() // (2 * MIB) * 2 * MIB - 2 * MIB, **BYTES)
del cached
square @ square  # mark: cublas
