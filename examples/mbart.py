"""Fine-tunes mBART-large on batches of varying length.

The model is built from its configuration and the text is random, so nothing is downloaded.
"""

import argparse
import random

import torch
from transformers import MBartConfig, MBartForConditionalGeneration

VOCABULARY = 250_027
FIRST_ORDINARY_TOKEN = 4
SHORTEST, LONGEST = 40, 128


def random_batch(batch_size: int) -> torch.Tensor:
    """Source and target sentences, padded to the same length."""
    length = random.randint(SHORTEST, LONGEST)
    return torch.randint(FIRST_ORDINARY_TOKEN, VOCABULARY, (2, batch_size, length))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, default=10)
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--seed", type=int, default=3, help="decides the order of the lengths")
    arguments = parser.parse_args()
    random.seed(arguments.seed)

    # The configuration's other defaults are mBART-large's.
    with torch.device("cuda"):
        model = MBartForConditionalGeneration(MBartConfig(vocab_size=VOCABULARY))  # mark: weights
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-5, foreach=False)

    for step in range(1, arguments.steps + 1):
        source, target = random_batch(arguments.batch_size).cuda()
        loss = model(input_ids=source, labels=target).loss  # mark: forward
        loss.backward()  # mark: backward
        optimizer.step()  # mark: update
        optimizer.zero_grad(set_to_none=False)
        print(f"step {step}: {torch.cuda.memory_reserved() / 2**30:.2f} GiB reserved", flush=True)


if __name__ == "__main__":
    main()
