"""grouped.py KIND UPDATES ROWS: trains adapters on frozen layers, with several passes an update."""

import sys

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

kind, updates, rows = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) * 1024
passes = 300 if kind == "many" else 8


class Adapted(nn.Module):
    def __init__(self):
        super().__init__()
        self.frozen = nn.Linear(1024, 1024).requires_grad_(False)
        self.adapter = nn.Sequential(nn.Linear(1024, 8192), nn.Linear(8192, 1024))

    def forward(self, hidden):
        return self.frozen(hidden) + self.adapter(hidden)


with torch.device("cuda"):
    layers = nn.ModuleList(Adapted() for _ in range(3))
optimizer = torch.optim.AdamW([each for each in layers.parameters() if each.requires_grad])


def one_pass():
    # Checkpointing needs an input with a gradient, which is then freed after every pass.
    hidden = torch.empty(rows, 1024, device="cuda", requires_grad=True)
    for layer in layers:
        hidden = checkpoint(layer, hidden, use_reentrant=kind == "many")
    hidden.sum().backward()


for update in range(updates):
    for _ in range(passes):
        one_pass()
    # A loss scale that is too high skips the first updates.
    if kind != "skipping" or update >= 6:
        optimizer.step()
    optimizer.zero_grad()
