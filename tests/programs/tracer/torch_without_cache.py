"""For the settings under which PyTorch leaves caching to the driver, or does none."""

import json

import torch

MIB = 1 << 20

tensors = [
    torch.empty(size * MIB, dtype=torch.uint8, device="cuda") for size in (40, 24)
]  # mark: all
del tensors[0]
tensors.append(torch.empty(8 * MIB, dtype=torch.uint8, device="cuda"))
print(json.dumps([torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()]))
