import torch
from parts import mlp

model = mlp(8192, 20)  # 5 GiB, which leaves no room for as many gradients.
loss = model(torch.empty(8, 8192, device="cuda")).sum()
loss.backward()  # mark: backward
