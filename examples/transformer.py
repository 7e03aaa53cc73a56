"""Trains a small transformer language model on random tokens."""

import argparse

import torch
from torch import nn


class LanguageModel(nn.Module):
    def __init__(self, vocabulary: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True)
            for _ in range(layers)
        )
        self.head = nn.Linear(width, vocabulary)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.embedding(tokens)
        for layer in self.layers:
            hidden = layer(hidden)
        return self.head(hidden)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--sequence-length", type=int, default=128)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--width", type=int, default=512, help="a multiple of 64")
    parser.add_argument("--vocabulary", type=int, default=10_000)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    with torch.device("cuda"):
        model = LanguageModel(arguments.vocabulary, arguments.width, arguments.layers)
    optimizer = torch.optim.AdamW(model.parameters())
    shape = (arguments.batch_size, arguments.sequence_length + 1)

    for _ in range(arguments.steps):
        tokens = torch.randint(arguments.vocabulary, shape).cuda()
        logits = model(tokens[:, :-1])  # mark: forward
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
        loss.backward()  # mark: backward
        optimizer.step()  # mark: update
        optimizer.zero_grad()

    peak = torch.cuda.max_memory_allocated() / 2**30
    print(f"{arguments.steps} steps, at most {peak:.2f} GiB allocated")


if __name__ == "__main__":
    main()
