import torch
from parts import BYTES, GIB

torch.cuda.set_per_process_memory_fraction(0.25)
first = torch.empty(GIB, **BYTES)
second = torch.empty(2 * GIB, **BYTES)  # mark: request
