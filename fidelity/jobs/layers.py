"""Single layers, as Liger-Kernel's benchmarks, FakeGPU's profiles and a PyTorch issue ran them."""

from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional

from .meters import MIB, peak

HALF = {"device": "cuda", "dtype": torch.bfloat16}


def steady_peak(step: Callable[[], object]) -> float:
    """Liger-Kernel gives the median of ten calls, between which the gradients stay."""
    step()
    torch.cuda.reset_peak_memory_stats()
    step()
    return peak("allocated")


def cross_entropy(tokens: int, vocabulary: int) -> float:
    logits = torch.randn(tokens, vocabulary, device="cuda", requires_grad=True)
    labels = torch.randint(vocabulary, [tokens], device="cuda")
    return steady_peak(lambda: functional.cross_entropy(logits, labels).backward())


def output_head(tokens: int, width: int, vocabulary: int) -> float:
    """The benchmark keeps its own kernel's head beside the one that it measures."""
    head, _other = (nn.Linear(width, vocabulary, bias=False, **HALF) for _ in range(2))
    hidden = torch.randn(tokens, width, requires_grad=True, **HALF)
    labels = torch.randint(vocabulary, [tokens], device="cuda")
    return steady_peak(lambda: functional.cross_entropy(head(hidden), labels).backward())


def experts(tokens: int, count: int, chosen: int, width: int, inner: int) -> float:
    """A forward pass. The benchmark scales its weights, and autograd keeps the originals."""
    hidden = torch.randn(tokens, width, requires_grad=True, **HALF)
    widen = torch.randn(count, 2 * inner, width, requires_grad=True, **HALF) * 0.02
    narrow = torch.randn(count, width, inner, requires_grad=True, **HALF) * 0.02
    scores, routes = torch.randn(tokens, count, device="cuda").topk(chosen)
    shares = scores.softmax(-1).bfloat16().requires_grad_()

    def mix() -> torch.Tensor:
        mixed = torch.zeros_like(hidden)
        assigned = functional.one_hot(routes, count).permute(2, 1, 0)
        for expert in range(count):
            place, token = assigned[expert].nonzero(as_tuple=True)
            gate, value = (hidden[token] @ widen[expert].T).chunk(2, -1)
            output = (functional.silu(gate) * value) @ narrow[expert].T
            mixed.index_add_(0, token, output * shares[token, place, None])
        return mixed

    return steady_peak(mix)


def passing_memory(call: Callable[[], object]) -> float:
    """What a call needs only while it runs."""
    call()
    torch.cuda.reset_peak_memory_stats()
    _result = call()
    return peak("allocated") - float(torch.cuda.memory_allocated() / MIB)


def convolution_workspace(batch: int, channels: int, side: int, dtype: str) -> float:
    kind = {"device": "cuda", "dtype": getattr(torch, dtype)}
    maps = torch.empty(batch, channels, side, side, **kind)
    filters = torch.empty(channels, channels, 3, 3, **kind)
    return passing_memory(lambda: functional.conv2d(maps, filters, padding=1))


def recurrent(cell: str, wanted: str) -> float:
    """`wanted` is the `workspace`, or the `reserve` that is kept for the backward pass."""
    network = getattr(nn, cell)(123, 320, num_layers=4).cuda()
    frames = torch.empty(1000, 25, 123, device="cuda")
    if wanted == "workspace":
        return passing_memory(lambda: network(frames))
    before = torch.cuda.memory_allocated()
    output, _ = network(frames)
    return float((torch.cuda.memory_allocated() - before - output.nbytes) / MIB)
