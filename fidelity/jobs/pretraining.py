"""Language models written in plain PyTorch, as "LLMs from scratch" and torchtitan have them."""

import collections
import os
from typing import Any

import torch
from torch import distributed, nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.nn import functional
from torch.utils import checkpoint

from .meters import peak


class GptBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.merge = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.drop = nn.Dropout(0.1)

    def attention(self, hidden: torch.Tensor) -> torch.Tensor:
        batch, length, width = hidden.shape
        query, key, value = (
            self.project(hidden).view(batch, length, 3, -1, 64).permute(2, 0, 3, 1, 4)
        )
        rate = self.drop.p if self.training else 0
        heads = functional.scaled_dot_product_attention(query, key, value, None, rate, True)
        return self.merge(heads.transpose(1, 2).reshape(batch, length, width))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        hidden = self.drop(self.attention(self.first_norm(hidden))) + hidden
        wide = functional.gelu(self.widen(self.second_norm(hidden)), approximate="tanh")
        return self.drop(self.narrow(wide)) + hidden


class GptEmbedding(nn.Module):
    def __init__(self, vocabulary: int, length: int, width: int) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocabulary, width), nn.Embedding(length, width)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.tokens(tokens) + self.positions(torch.arange(tokens.size(1), device="cuda"))


def gpt(batch: int, vocabulary: int, compiled: bool = False) -> float:
    """The reserved memory after some steps. The first is followed by an evaluation."""
    width, length = 768, 1024
    torch.set_float32_matmul_precision("high")
    with torch.device("meta"):
        model = nn.Sequential(
            GptEmbedding(vocabulary, length, width),
            nn.Dropout(0.1),
            *(GptBlock(width) for _ in range(12)),
            nn.LayerNorm(width),
            nn.Linear(width, vocabulary, bias=False),
        )
    model = model.to_empty(device="cuda").bfloat16()
    model = torch.compile(model) if compiled else model
    if "WORLD_SIZE" in os.environ:
        distributed.init_process_group("nccl")
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    text = torch.randint(vocabulary, [batch, length])

    def next_loss() -> torch.Tensor:
        tokens, labels = text.cuda(), text.cuda()
        return functional.cross_entropy(model(tokens).flatten(0, 1), labels.flatten())

    for evaluations in 2, 0, 0, 0:
        optimizer.zero_grad()
        loss = next_loss()
        loss.backward()
        optimizer.step()
        model.eval()
        with torch.no_grad():
            for _ in range(evaluations):
                next_loss()
        model.train()
    return peak("reserved")


class RootMeanSquareNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        exact = hidden.float()
        scaled = exact * (exact.square().mean(-1, keepdim=True) + 1e-5).rsqrt()
        return scaled.type_as(hidden) * self.weight


class LlamaBlock(nn.Module):
    """Of Llama 3.1 8B: 32 heads of 128, which share 8 keys and values."""

    def __init__(self, turns: torch.Tensor) -> None:
        super().__init__()
        sizes = {
            "query": 4096,
            "key": 1024,
            "value": 1024,
            "merge": 4096,
            "gate": 14336,
            "up": 14336,
        }
        for name, size in sizes.items():
            self.add_module(name, nn.Linear(4096, size, bias=False))
        self.down = nn.Linear(14336, 4096, bias=False)
        self.first_norm, self.second_norm = RootMeanSquareNorm(4096), RootMeanSquareNorm(4096)
        self.turns = turns

    def rotate(self, heads: torch.Tensor) -> torch.Tensor:
        pairs = torch.view_as_complex(heads.float().unflatten(-1, (64, 2)))
        return torch.view_as_real(pairs * self.turns).flatten(3).type_as(heads)

    def attention(self, hidden: torch.Tensor) -> torch.Tensor:
        query, key, value = (
            layer(hidden).unflatten(-1, (-1, 128)) for layer in (self.query, self.key, self.value)
        )
        query, key = self.rotate(query), self.rotate(key)
        key, value = key.repeat_interleave(4, 2), value.repeat_interleave(4, 2)
        heads = (part.transpose(1, 2) for part in (query, key, value))
        mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
        return self.merge(mixed.transpose(1, 2).flatten(2))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        hidden = hidden + self.attention(self.first_norm(hidden))
        normal = self.second_norm(hidden)
        return hidden + self.down(functional.silu(self.gate(normal)) * self.up(normal))


def selective_checkpointing() -> Any:
    """Saves attention's results, and those of every second product of matrices."""
    products: collections.Counter[bool] = collections.Counter()

    def is_saved(context: Any, operator: Any, *_: Any, **__: Any) -> bool:
        if operator is not torch.ops.aten.mm.default:
            return "scaled_dot_product" in str(operator)
        products[context.is_recompute] += 1
        return products[context.is_recompute] % 2 == 1

    return checkpoint.create_selective_checkpoint_contexts(is_saved)


def sharded_llama() -> float:
    """The reserved peak of a rank that takes two sequences of 8,192. Run under --world-size."""
    vocabulary, length = 128256, 8192
    torch.backends.cuda.enable_cudnn_sdp(False)  # It was off by default then.
    distributed.init_process_group("nccl")
    turns = torch.empty(length, 1, 64, dtype=torch.complex64, device="cuda")
    with torch.device("meta"):
        blocks = [
            checkpoint_wrapper(
                LlamaBlock(turns), context_fn=selective_checkpointing, preserve_rng_state=False
            )
            for _ in range(32)
        ]
        ends = RootMeanSquareNorm(4096), nn.Linear(4096, vocabulary, bias=False)
        model = nn.Sequential(nn.Embedding(vocabulary, 4096), *blocks, *ends)
    precision = MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.float32)
    for block in blocks:
        fully_shard(block, mp_policy=precision, reshard_after_forward=block is not blocks[-1])
    fully_shard(model, mp_policy=precision).to_empty(device="cuda")
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    tokens = torch.randint(vocabulary, [2, length]).cuda()
    for _ in range(3):
        optimizer.zero_grad()
        functional.cross_entropy(model(tokens).flatten(0, 1).float(), tokens.flatten()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimizer.step()
    return peak("reserved")
