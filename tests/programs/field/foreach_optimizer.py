import torch
from parts import mlp

model = mlp(4096, 27)  # 1.7 GiB: the card holds four times that, but not five.
optimizer = torch.optim.Adam(model.parameters(), foreach=True)
model(torch.empty(8, 4096, device="cuda")).sum().backward()
optimizer.step()  # mark: update
