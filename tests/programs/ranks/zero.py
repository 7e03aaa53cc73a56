"""Trains a small transformer under each stage of DeepSpeed's ZeRO."""

import argparse
import gc
import os

import deepspeed
import torch
from joining import join, peaks, report
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=os.environ["LOCAL_RANK"])
parser.add_argument("stages", type=int, nargs="+")
args = parser.parse_args()
torch.cuda.set_device(args.local_rank)
if "MEETING" in os.environ:
    join("nccl")
deepspeed.init_distributed()


def peaks_of(stage):
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    with torch.device("cuda"):
        layers = [nn.TransformerEncoderLayer(1024, 8, 4096, batch_first=True) for _ in range(3)]
    model = nn.Sequential(*layers)
    config = {
        "train_micro_batch_size_per_gpu": 2,
        "bf16": {"enabled": True},
        "zero_optimization": {"stage": stage, "reduce_bucket_size": 5_000_000},
    }
    optimizer = torch.optim.AdamW(model.parameters())
    engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config=config)
    for _ in range(3):
        batch = torch.randn(2, 256, 1024, device="cuda", dtype=torch.bfloat16)
        engine.backward(engine(batch).float().mean())
        engine.step()
    return peaks()


report({f"stage{stage}": peaks_of(stage) for stage in args.stages})
torch.distributed.destroy_process_group()
