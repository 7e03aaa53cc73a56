"""One layer of a mixture of experts, whose shapes depend on what its router computes."""

import torch
from torch import nn

EXPERTS, WIDTH, TOKENS = 8, 1024, 4096

with torch.device("cuda"):
    router = nn.Linear(WIDTH, EXPERTS)
    experts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(EXPERTS))
    hidden = torch.randn(TOKENS, WIDTH)
    lengths = torch.tensor([1000, 3096])

print("tokens:", lengths.sum().item())
chosen = router(hidden).topk(2).indices
total = hidden.new_zeros(())
for number, expert in enumerate(experts):
    is_chosen = (chosen == number).any(1)
    rows = hidden[is_chosen]
    print(f"expert {number}: {len(rows)} tokens")
    total = total + expert(rows).sum()
total.backward()
