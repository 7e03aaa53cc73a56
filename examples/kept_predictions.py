"""A training loop with a common leak: it keeps each step's predictions for a metric at the end."""

import argparse

import torch
from torch import nn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true", help="keep only what the metric needs")
    arguments = parser.parse_args()
    model = nn.Sequential(nn.Linear(1024, 4096), nn.ReLU(), nn.Linear(4096, 32768)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    predictions = []

    for _ in range(20):
        features = torch.randn(256, 1024, device="cuda")
        labels = torch.randint(32768, (256,), device="cuda")
        logits = model(features)
        nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
        optimizer.zero_grad()
        predictions.append(logits.argmax(1).cpu() if arguments.fixed else logits)


if __name__ == "__main__":
    main()
