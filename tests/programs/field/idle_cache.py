import torch
from parts import BYTES, MIB, free_bytes

cached = torch.empty(free_bytes() // (2 * MIB) * 2 * MIB - 2 * MIB, **BYTES)
del cached
torch.cuda.current_blas_handle()  # mark: cublas
