import torch

column = torch.empty(1_000_000, 1, device="cuda")
column - column.flatten()  # mark: broadcast
