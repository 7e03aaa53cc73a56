"""Peaks inside the update, with gradients that each step makes anew and then drops."""

import torch
from parts import mlp

model = mlp(2048, 8)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=0.1)
batch = torch.empty(8, 2048, device="cuda")
for _ in range(3):
    model(batch).sum().backward()
    optimizer.step()  # mark: update
    gradients = sum(parameter.grad.nbytes for parameter in model.parameters())
    optimizer.zero_grad()

RESULT = {
    "weights": sum(parameter.nbytes for parameter in model.parameters()),
    "gradients": gradients,
    "optimizer_state": sum(entry["momentum_buffer"].nbytes for entry in optimizer.state.values()),
}
