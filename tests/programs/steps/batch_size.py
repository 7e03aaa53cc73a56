"""Trains for ever, on batches of --rows thousand rows."""

import argparse

import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--rows", type=int)
rows = parser.parse_args().rows * 1000

with torch.device("cuda"):
    model = nn.Sequential(*(nn.Linear(1024, 1024) for _ in range(8)))
optimizer = torch.optim.AdamW(model.parameters())
while True:
    model(torch.empty(rows, 1024, device="cuda")).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
