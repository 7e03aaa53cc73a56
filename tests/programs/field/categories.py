"""Peaks while weights, kept gradients, Adam's state and activations are all live."""

import torch
from parts import mlp
from torch import nn


def size_of(tensors):
    return sum(tensor.untyped_storage().nbytes() for tensor in tensors)


model = nn.Sequential(nn.Embedding(8192, 1024), nn.LayerNorm(1024)).cuda().append(mlp(1024, 8))
optimizer = torch.optim.AdamW(model.parameters())
tokens = torch.zeros(16384, dtype=torch.long, device="cuda")
for _ in range(3):
    model(tokens).sum().backward()
    optimizer.step()
    optimizer.zero_grad(set_to_none=False)

state = [value for entry in optimizer.state.values() for value in entry.values() if value.is_cuda]
RESULT = {
    "weights": size_of(model.parameters()),
    "gradients": size_of(parameter.grad for parameter in model.parameters()),
    "optimizer_state": size_of(state),
}
