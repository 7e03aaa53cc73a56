import torch
from parts import MIB, mlp, rows_for

model = mlp(1024, 40)
batch = torch.empty(rows_for(400 * MIB, 1024), 1024, device="cuda")
loss = model(batch).sum()  # mark: forward
loss.backward()
