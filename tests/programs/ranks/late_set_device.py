"""Under torchrun: every rank touches GPU 0 before it chooses its own, and rank 0 pays for it."""

import os

import torch
from torch import distributed, nn

RANK = int(os.environ["LOCAL_RANK"])
MIB = 1 << 20

scale = torch.ones(1).cuda()  # mark: stray
torch.cuda.set_device(RANK)
distributed.init_process_group("nccl", device_id=torch.device("cuda", RANK))
model = nn.parallel.DistributedDataParallel(nn.Linear(4096, 4096).cuda())
model(torch.randn(8, 4096, device="cuda")).sum().backward()
distributed.barrier()
if RANK == 0:
    free, _ = torch.cuda.mem_get_info()
    torch.empty(free + 100 * MIB, dtype=torch.uint8, device="cuda")  # mark: request
distributed.barrier()
