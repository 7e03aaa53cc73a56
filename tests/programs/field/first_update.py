import torch
from parts import MIB, mlp, rows_for

model = mlp(4096, 20)  # 1.25 GiB
optimizer = torch.optim.Adam(model.parameters(), foreach=False)
batch = torch.empty(rows_for(224 * MIB, 4096), 4096, device="cuda")
for _ in range(3):
    model(batch).sum().backward()
    optimizer.step()  # mark: update
    optimizer.zero_grad()
