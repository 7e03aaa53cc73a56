"""The quantities that the sources give, in MiB."""

from collections.abc import Callable

import torch

MIB = 1 << 20


def peak(counter: str) -> float:
    """Of `allocated`, `active` or `reserved`."""
    return float(torch.cuda.memory_stats()[f"{counter}_bytes.all.peak"] / MIB)


def in_use() -> float:
    """As nvidia-smi shows it."""
    free, total = torch.cuda.mem_get_info()
    return float((total - free) / MIB)


def growth_in_use(action: Callable[[], object]) -> float:
    before = in_use()
    action()
    return in_use() - before
