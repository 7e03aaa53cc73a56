"""What NCCL takes beyond the context. Run under --world-size."""

import os

import torch
from torch import distributed

from .meters import growth_in_use


def own_device() -> torch.device:
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(device)
    return device


def start_and_barrier() -> float:
    device = own_device()
    _small_pool = torch.empty(1, device=device)

    def start() -> None:
        distributed.init_process_group("nccl", device_id=device)
        distributed.barrier()

    return growth_in_use(start)


def first_all_to_all() -> float:
    distributed.init_process_group("nccl", device_id=own_device())
    sent, received = torch.empty(2, 1 << 20, device="cuda")
    return growth_in_use(lambda: distributed.all_to_all_single(received, sent))


def further_group(size: int) -> float:
    distributed.init_process_group("nccl")
    numbers = torch.empty(1 << 20, device=own_device())
    distributed.all_reduce(numbers)
    group = distributed.new_group(list(range(size)))
    return growth_in_use(lambda: distributed.all_reduce(numbers, group=group))
