"""Run under torchrun with a backend's name. Each rank prints what the collectives gave it."""

import json
import os
import sys

import torch
from torch import distributed

rank, backend = int(os.environ["RANK"]), sys.argv[1]
device = torch.device("cuda", rank) if backend == "nccl" else torch.device("cpu")
if backend == "nccl":
    torch.cuda.set_device(device)
distributed.init_process_group(backend)

own = {"rank": rank, "text": "ab"[rank] * (3_000_000 if rank else 10)}
everywhere, at_root, scattered = [None] * 2, [None] * 2, [None]
broadcast, sent = [own, rank], [own]
distributed.all_gather_object(everywhere, own)
distributed.gather_object(own, None if rank else at_root)
distributed.broadcast_object_list(broadcast, src=1)
distributed.scatter_object_list(scattered, None if rank else [[1], [2, 3]])
distributed.send_object_list(sent, 0) if rank else distributed.recv_object_list(sent, 1)

mask = torch.arange(6, device=device) < 2 + rank
count = mask.sum()
gradients = torch.zeros(1 << 20, device=device)
distributed.all_reduce(gradients)
distributed.all_reduce(count)
splits = torch.empty(2, dtype=torch.long, device=device)
distributed.all_to_all_single(splits, torch.arange(2, device=device) + 10 * rank)

objects = [*everywhere, *at_root, broadcast[0], sent[0]]
result = {
    "objects": [each and [each["rank"], len(each["text"]), each["text"][-1]] for each in objects],
    "others": [broadcast[1], scattered, count.item(), splits.tolist(), mask.tolist()],
}
sys.stdout.write(json.dumps([rank, result]) + "\n")
distributed.destroy_process_group()
