"""Trains for a few steps, with much that could be known, and reads nothing back."""

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

embedding = nn.Embedding(50, 32).cuda()
block = nn.TransformerEncoderLayer(32, 2, 64, batch_first=True).cuda()
image = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True)).cuda()
optimizer = torch.optim.AdamW(nn.ModuleList([embedding, block, image]).parameters())
for _ in range(3):
    tokens = torch.randint(50, (4, 16)).cuda()
    # The cache frees its casts in an order that differs from run to run.
    with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
        hidden = embedding(tokens) + torch.arange(16, device="cuda")[:, None]
        hidden = hidden + checkpoint(block, hidden, None, tokens == 0, use_reentrant=False)
        best = hidden.topk(3).values.masked_fill(hidden[..., :3] > 0, 0)
    (image(hidden[:, None]).mean() + best.sum() + hidden.sum()).backward()
    nn.utils.clip_grad_norm_(block.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
