"""What the field cases share. They are sized for a card of 8 GiB."""

import torch
from torch import nn

MIB = 1 << 20
GIB = 1 << 30


def mlp(width, layers):
    """Each layer has width * width * 4 bytes of weights."""
    with torch.device("cuda"):
        return nn.Sequential(
            *(nn.Sequential(nn.Linear(width, width), nn.ReLU()) for _ in range(layers))
        )


def rows_for(size, width):
    """How many rows of float32 make `size` bytes."""
    return int(size) // (4 * width)


def free_bytes():
    return torch.cuda.mem_get_info()[0]


BYTES = {"dtype": torch.uint8, "device": "cuda"}
