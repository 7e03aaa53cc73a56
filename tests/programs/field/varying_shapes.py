import torch
from parts import MIB, mlp, rows_for

model = mlp(1024, 8)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(24):
    longest = 24 + 4 * step
    batch = torch.empty(rows_for(longest * MIB // (1 + step % 2), 1024), 1024, device="cuda")
    model(batch).sum().backward()  # mark: train
    optimizer.step()
    optimizer.zero_grad()
    del batch
