"""What lies outside PyTorch's cache, as libraries start and their kernels load, in this order."""

import functools
import sys
from ctypes import byref, c_longlong, c_uint64
from functools import partial
from pathlib import Path

import torch
import torch.distributed as dist
from cuda_calls import Library
from torch.nn import functional

from probe import serve

COMPLEX_FLOAT = 4


@functools.cache
def library(stem):
    """The copy that PyTorch has loaded, or else the one that came with it."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    mapped = (line.split(maxsplit=5)[-1] for line in lines)
    paths = [path for path in mapped if f"/{stem}.so." in path]
    paths += [path for place in sys.path for path in Path(place).glob(f"nvidia/*/lib/{stem}.so.*")]
    return Library(paths[0])


def outside():
    torch.cuda.synchronize()
    free, total = torch.cuda.mem_get_info()
    return total - free - torch.cuda.memory_reserved()


def growth(action):
    before = outside()
    action()
    return {"growth_bytes": outside() - before, "outside_bytes": outside()}


def handles(create):
    """The first also starts its library."""
    first, second = growth(create), growth(create)
    return {"first_bytes": first["growth_bytes"], "second_bytes": second["growth_bytes"]}


def handle(stem, function, *arguments):
    return partial(handles, lambda: library(stem).get(function, *arguments))


def fft_plan(*sides):
    cufft, work = library("libcufft"), c_uint64()
    layout = None, 1, 0, COMPLEX_FLOAT
    sizes = (c_longlong * len(sides))(*sides)

    def create():
        plan = cufft.get("cufftCreate")
        cufft("cufftSetAutoAllocation", plan, 0)
        shape = len(sides), sizes, *layout, *layout, 8
        cufft("cufftXtMakePlanMany", plan, *shape, byref(work), COMPLEX_FLOAT)

    return handles(create) | {"work_bytes": work.value}


def ones(*shape, **options):
    return torch.ones(*shape, device="cuda", **options)


def train(layer, inputs):
    output = layer.cuda()(inputs)
    (output[0] if isinstance(output, tuple) else output).sum().backward()
    torch.optim.AdamW(layer.parameters()).step()


def attend():
    heads = ones(2, 8, 512, 64, dtype=torch.float16, requires_grad=True)
    functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True).sum().backward()


def join_group():
    card = torch.device("cuda", 0)
    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=card)
    dist.all_reduce(ones(1024))


def versions():
    """As numbers, since a local build's name could be private."""
    return {
        "torch": [int(part) for part in torch.__version__.split(".")[:2]],
        "cuda": [int(part) for part in torch.version.cuda.split(".")],
        "cudnn": torch.backends.cudnn.version(),
        "nccl": list(torch.cuda.nccl.version()[:3]),
    }


FIRST_USES = {
    "kernel": lambda: ones(1024).sin().sum(),
    "linear layer": lambda: train(torch.nn.Linear(1024, 1024), ones(64, 1024)),
    "convolution": lambda: train(torch.nn.Conv2d(64, 64, 3), ones(8, 64, 56, 56)),
    "LSTM": lambda: train(torch.nn.LSTM(256, 256), ones(32, 8, 256)),
    "attention": attend,
    "FFT": lambda: torch.fft.rfft(ones(8, 4096)),
}

serve(
    {
        "context": lambda: {"outside_bytes": outside()},
        "handle: cuBLAS": handle("libcublas", "cublasCreate_v2"),
        "handle: cuDNN": handle("libcudnn", "cudnnCreate"),
        "handle: cuFFT 1048576": partial(fft_plan, 1 << 20),
        "handle: cuFFT 1000 x 1000": partial(fft_plan, 1000, 1000),
        **{f"first {name}": partial(growth, use) for name, use in FIRST_USES.items()},
        "first collective": partial(growth, join_group),
        "handle: NCCL": handle("libnccl", "ncclCommInitAll", 1, None),
        "versions": versions,
        # Last, because the simulated GPU cannot run these.
        "handle: cuSOLVER": handle("libcusolver", "cusolverDnCreate"),
        "first factorization": partial(
            growth, lambda: torch.linalg.cholesky_ex(torch.eye(512, device="cuda"))
        ),
    },
    tidy=torch.cuda.synchronize,
)
