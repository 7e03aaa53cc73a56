"""Trains small models for three steps each, and prints PyTorch's counters for every run.

Each argument is MODEL:N, and runs in a forked process with a trace of its own. N is the batch size,
except for `attention` and `unrolled`, where it is the length of the sequence.
"""

import gc
import json
import os
import sys
from collections.abc import Callable

import torch
import torch._dynamo  # The first optimizer would import it in every process.
from torch import nn

VOCABULARY = 4000
Job = tuple[nn.Module, torch.Tensor, torch.Tensor]


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(512, 512, num_layers=2, batch_first=True)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.lstm(hidden)[0]


class Unrolled(nn.Module):
    """The number of its allocations, and not only their size, follows the sequence's length."""

    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.Linear(512, 512)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        states = [hidden[:, 0]]
        for position in range(1, hidden.size(1)):
            states.append(self.cell(states[-1] + hidden[:, position]).tanh())
        return torch.stack(states, 1)


class PlainAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(512, 3 * 512)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        query, key, value = self.project(hidden).unflatten(-1, (3, 8, 64)).permute(2, 0, 3, 1, 4)
        return ((query @ key.mT).softmax(-1) @ value).transpose(1, 2).flatten(2)


def language_job(layers: list[nn.Module], batch_size: int, length: int) -> Job:
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, 512), *layers, nn.Linear(512, VOCABULARY), nn.Flatten(0, 1)
    )
    tokens = torch.randint(VOCABULARY, (batch_size, length))  # mark: tokens
    return model, tokens, tokens.flatten().clone()


def transformer(batch_size: int) -> Job:
    layers = [nn.TransformerEncoderLayer(512, 8, batch_first=True) for _ in range(3)]
    return language_job([*layers], batch_size, 128)


def lstm(batch_size: int) -> Job:
    return language_job([Recurrent()], batch_size, 100)


def attention(length: int) -> Job:
    return language_job([PlainAttention(), PlainAttention()], 4, length)


def unrolled(length: int) -> Job:
    return language_job([Unrolled()], 256, length)


def convolution(batch_size: int) -> Job:
    layers: list[nn.Module] = []
    for before, after in (3, 64), (64, 128), (128, 256), (256, 512):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after)]
        layers += [nn.ReLU(), nn.MaxPool2d(2)]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000))
    return model, torch.randn(batch_size, 3, 128, 128), torch.randint(1000, (batch_size,))


def train(job: Callable[[int], Job], n: int) -> None:
    with torch.device("cuda"):
        model, inputs, targets = job(n)
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        nn.functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()
        optimizer.zero_grad()


def run_case(case: str) -> bool:
    name, n = case.split(":")
    jobs = {job.__name__: job for job in (transformer, lstm, attention, unrolled, convolution)}
    fits = True
    try:
        train(jobs[name], int(n))
    except torch.OutOfMemoryError:
        fits = False
    result = {
        "pid": os.getpid(),
        "fits": fits,
        "peak_allocated_bytes": torch.cuda.max_memory_allocated(),
        "peak_reserved_bytes": torch.cuda.max_memory_reserved(),
    }
    print(json.dumps(result), flush=True)
    return fits


def main() -> None:
    gc.freeze()  # It spares each child a collection at its exit.
    for case in sys.argv[1:]:
        if os.fork() == 0:
            sys.exit(0 if run_case(case) else 1)
        os.wait()


if __name__ == "__main__":
    main()
