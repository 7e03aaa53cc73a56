"""For the settings under which PyTorch leaves caching to the driver, or does none."""

import json

import torch


def mebibytes(count):
    return torch.empty(count << 20, dtype=torch.uint8, device="cuda")  # mark: all


tensors = [mebibytes(40), mebibytes(24)]
del tensors[0]
tensors.append(mebibytes(8))
print(json.dumps([torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()]))
