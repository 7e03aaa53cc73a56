"""Run under torchrun. Every rank prints its own results."""

import os

import torch
from harness import main, size_of, train, workload
from torch import distributed, nn
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard

RANK = int(os.environ["LOCAL_RANK"])


def layers():
    return nn.Sequential(*(nn.Linear(1024, 1024) for _ in range(4)))


def loss(model):
    return model(torch.randn(8, 1024, device="cuda")).sum()


@workload
def collectives():
    parts = [torch.empty(1, dtype=torch.int64, device="cuda") for _ in range(2)]
    distributed.all_gather(parts, torch.tensor([RANK + 4]).cuda())
    result = {"rank": RANK, "gathered": [part.item() for part in parts]}
    message, total = torch.tensor([RANK, 7]).cuda(), torch.tensor([RANK + 1, 10]).cuda()
    distributed.broadcast(message, src=1)
    distributed.all_reduce(total)
    result |= {"message": message.tolist(), "total": total.tolist()}

    passed = torch.tensor([5 * RANK + 3]).cuda()
    distributed.recv(passed, 0) if RANK else distributed.send(passed, 1)
    result["passed"] = passed.item()
    distributed.barrier(distributed.new_group([0, 1]))
    return result | {"uuid": str(torch.cuda.get_device_properties(RANK).uuid)}


@workload
def ddp():
    return train(nn.parallel.DistributedDataParallel(layers().cuda()), loss, steps=3)


@workload
def fsdp():
    return train(FullyShardedDataParallel(layers(), device_id=RANK), loss)


@workload
def fsdp2():
    model = layers()
    for module in (*model, model):
        fully_shard(module)
    train(model, loss)
    return {"weights": size_of(p.to_local() for p in model.parameters())}


if __name__ == "__main__":
    torch.cuda.set_device(RANK)
    distributed.init_process_group("nccl", device_id=torch.device("cuda", RANK))
    main()
    distributed.destroy_process_group()
