"""Starts its own ranks, as PyTorch's tutorials do. Its argument is the size that it asks for."""

import os
import sys

import torch
from joining import report
from torch import distributed, nn


def work(rank, size):
    os.environ.update(MASTER_ADDR="localhost", MASTER_PORT="12355")
    distributed.init_process_group("nccl", rank=rank, world_size=size)
    torch.cuda.set_device(rank)
    model = nn.parallel.DistributedDataParallel(nn.Linear(64, 64).cuda())
    model(torch.ones(8, 64, device="cuda")).sum().backward()
    message = ["from rank 0" if rank == 0 else None]
    distributed.broadcast_object_list(message)
    report({"message": message[0]})
    distributed.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.spawn(work, args=(int(sys.argv[1]),), nprocs=torch.cuda.device_count())
