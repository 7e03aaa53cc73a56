"""decoding.py TOKENS BATCH: a cache grows token by token, for long beneath the prompt's peak."""

import sys

import torch

tokens, batch = int(sys.argv[1]), int(sys.argv[2])


def prompt():
    return torch.empty(batch, 600, 1 << 14, device="cuda")[:, :1].clone()


cache = [prompt()]
while len(cache) < tokens:
    cache.append(cache[-1] + torch.empty(batch, 1, 1 << 14, device="cuda"))
