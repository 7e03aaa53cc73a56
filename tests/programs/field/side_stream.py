import torch
from parts import BYTES, GIB, MIB

with torch.cuda.stream(torch.cuda.Stream()):
    prefetched = torch.empty(4 * GIB, **BYTES)  # mark: prefetch
    del prefetched
    next_batch = torch.empty(64 * MIB, **BYTES)
wanted = torch.empty(3 * GIB + 900 * MIB, **BYTES)  # It would fit the side stream's hole.
