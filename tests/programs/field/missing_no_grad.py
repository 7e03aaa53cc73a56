import torch
from parts import MIB, mlp, rows_for

model = mlp(1024, 20)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
batch = torch.empty(rows_for(256 * MIB, 1024), 1024, device="cuda")


def loss_of(batch):
    return model(batch).sum()


for _ in range(3):
    loss_of(batch).backward()
    optimizer.step()
    optimizer.zero_grad()
for _ in range(3):
    validation_loss = loss_of(batch)  # mark: validate
