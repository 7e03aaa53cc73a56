"""What an operation asks PyTorch for beside its results, on the shapes of well-known models.

PyTorch remembers a shape's plan however it was found, so autotuning takes a process of its own.
"""

import contextlib
import gc
import sys
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from probe import serve

# Batch, channels in and out, the input's sides, kernel, stride, groups.
CONVOLUTIONS = {
    "ResNet stem": (64, 3, 64, (224, 224), 7, 2, 1),
    "ResNet early": (64, 64, 64, (56, 56), 3, 1, 1),
    "ResNet pointwise": (64, 1024, 256, (14, 14), 1, 1, 1),
    "ResNet late": (64, 512, 512, (14, 14), 3, 2, 1),
    "ResNeXt grouped": (64, 256, 256, (28, 28), 3, 1, 32),
    "ConvNeXt depthwise": (64, 192, 192, (28, 28), 7, 1, 192),
    "VGG early": (32, 64, 64, (224, 224), 3, 1, 1),
    "ViT patches": (64, 3, 768, (224, 224), 16, 16, 1),
    "diffusion U-Net": (8, 320, 320, (64, 64), 3, 1, 1),
    "diffusion decoder": (1, 128, 128, (512, 512), 3, 1, 1),
    "3D U-Net": (2, 32, 32, (96, 96, 96), 3, 1, 1),
    "Whisper": (8, 1280, 1280, (3000,), 3, 2, 1),
}
# Kind, length, batch, inputs, hidden units, layers, whether it runs both ways.
RNNS = {
    "speech LSTM": ("LSTM", 1000, 25, 123, 320, 4, False),
    "speech GRU": ("GRU", 1000, 25, 123, 320, 4, False),
    "language LSTM": ("LSTM", 35, 20, 1500, 1500, 2, False),
    "tagging LSTM": ("LSTM", 128, 64, 300, 256, 2, True),
}
# Batch, heads of queries and of keys, length, a head's width, whether it is causal.
ATTENTIONS = {
    "GPT-2": (8, 12, 12, 1024, 64, True),
    "BERT": (32, 16, 16, 512, 64, False),
    "Llama 3 8B": (1, 32, 8, 8192, 128, True),
    "ViT": (64, 12, 12, 197, 64, False),
}


def requested(kind):
    return torch.cuda.memory_stats().get(f"requested_bytes.all.{kind}", 0)


def measure(operation):
    """Returns its result, the bytes that it kept, and how far above those its peak was."""
    before = requested("current")
    torch.cuda.reset_peak_memory_stats()
    result = operation()
    torch.cuda.synchronize()
    return result, requested("current") - before, requested("peak") - requested("current")


def convolution(shape, dtype, is_channels_last):
    batch, channels, filters, sides, kernel, stride, groups = shape
    rank = len(sides)
    padding = 0 if kernel == stride else kernel // 2
    settings = [stride] * rank, [padding] * rank, [1] * rank, False, [0] * rank, groups

    def tensor(*sizes):
        made = torch.randn(sizes, dtype=dtype, device="cuda")
        return made.movedim(1, -1).contiguous().movedim(-1, 1) if is_channels_last else made

    inputs = tensor(batch, channels, *sides)
    weight = tensor(filters, channels // groups, *[kernel] * rank)
    gradient = tensor(batch, filters, *[(n + 2 * padding - kernel) // stride + 1 for n in sides])
    backward = partial(
        torch.ops.aten.convolution_backward, gradient, inputs, weight, None, *settings
    )
    passes = {
        "forward": partial(torch.ops.aten.convolution, inputs, weight, None, *settings),
        "input_gradient": partial(backward, [True, False, False]),
        "weight_gradient": partial(backward, [False, True, False]),
    }
    return {
        f"{name}{call}_bytes": measure(operation)[2]
        for name, operation in passes.items()
        for call in ("_first", "")
    }


def both_passes(forward, leaves):
    def backward(output, gradient):
        return torch.autograd.grad(output, leaves, gradient, retain_graph=True)

    # The second time, the libraries' own lasting buffers are there already.
    for _ in range(2):
        with torch.no_grad():
            inference = measure(forward)[2]
        output, kept, training = measure(forward)
        backwards = measure(partial(backward, output, torch.ones_like(output)))[2]
        del output
    return {
        "inference_bytes": inference,
        "forward_bytes": training,
        "kept_bytes": kept,
        "backward_bytes": backwards,
    }


def rnn(shape, dtype):
    kind, length, batch, width, hidden, layers, both_ways = shape
    place = {"device": "cuda", "dtype": dtype}
    layer = getattr(torch.nn, kind)(width, hidden, layers, bidirectional=both_ways, **place)
    inputs = torch.randn(length, batch, width, **place)

    def forward():
        return layer.train(torch.is_grad_enabled())(inputs)[0]

    return both_passes(forward, list(layer.parameters()))


def attention(shape, backend):
    batch, heads, key_heads, length, width, is_causal = shape
    options = {"device": "cuda", "dtype": torch.float16, "requires_grad": True}
    leaves = [torch.randn(batch, n, length, width, **options) for n in (heads, *[key_heads] * 2)]
    attend = partial(torch.nn.functional.scaled_dot_product_attention, is_causal=is_causal)
    with (
        sdpa_kernel(SDPBackend.CUDNN_ATTENTION) if backend == "cuDNN" else contextlib.nullcontext()
    ):
        return both_passes(partial(attend, *leaves, enable_gqa=heads != key_heads), leaves)


def convolutions(dtype, layout):
    return {
        f"convolution: {name}, {dtype}, {layout}": partial(
            convolution, shape, getattr(torch, dtype), layout == "channels last"
        )
        for name, shape in CONVOLUTIONS.items()
    }


def tidy():
    gc.collect()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()


# A collection in the middle of an operation would pass for a workspace that it had freed.
gc.disable()
gc.freeze()
torch.backends.cudnn.benchmark = "autotune" in sys.argv
# If time runs out, every kind of row has had a turn.
serve(
    {
        **convolutions("float32", "channels first"),
        **{f"RNN: {n}, float32": partial(rnn, s, torch.float32) for n, s in RNNS.items()},
        **{f"attention: {n}, cuDNN": partial(attention, s, "cuDNN") for n, s in ATTENTIONS.items()},
        **convolutions("float16", "channels last"),
        **convolutions("float16", "channels first"),
        **{f"RNN: {n}, float16": partial(rnn, s, torch.float16) for n, s in RNNS.items()},
        **{f"attention: {n}, default": partial(attention, s, None) for n, s in ATTENTIONS.items()},
    },
    tidy,
)
