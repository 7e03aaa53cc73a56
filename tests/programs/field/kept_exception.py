import torch
from parts import MIB, mlp, rows_for

model = mlp(1024, 24)


def train(size):
    batch = torch.empty(rows_for(size, 1024), 1024, device="cuda")
    model(batch).sum().backward()  # mark: forward


try:
    train(400 * MIB)
except torch.cuda.OutOfMemoryError:
    torch.cuda.empty_cache()
    train(100 * MIB)  # It would fit, were the first attempt's tensors gone.
