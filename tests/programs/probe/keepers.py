"""Leaks in many ways at once. It prints how often anything ran the code of a `Touchy`."""

import collections
import functools
import gc

import torch
from torch import nn

STEPS = 24
MIB = 1 << 20


def steps():
    for step in range(STEPS):
        yield step
        torch.cuda.nvtx.mark("step")


class Meter:
    def __init__(self):
        self.seen = []


class Slotted:
    __slots__ = ("items",)


class Softclip(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.out = x.tanh()  # mark: context
        return ctx.out

    @staticmethod
    def backward(ctx, grad):
        return grad * (1 - ctx.out**2)


class Recorder:
    def __init__(self):
        self.outputs = []

    def __call__(self, module, inputs, output):
        self.outputs.append(output.detach())


class Touchy:
    """Counts each time that anything runs its code."""

    touches = 0

    def _touch(self, *arguments):
        Touchy.touches += 1
        return 0

    __getattribute__ = __len__ = __bool__ = __hash__ = __eq__ = __repr__ = __iter__ = _touch
    __dict__ = __class__ = property(_touch)


class Registry:
    entries = {}  # noqa: RUF012


@functools.cache
def table_for(length):
    return torch.empty(2 * MIB // 4, device="cuda")  # mark: cache


def make_collector():
    collected = []

    def collect(tensor):
        collected.append(tensor)

    return collect


def make_cycle():
    tensor = torch.empty(2 * MIB // 4, device="cuda")  # mark: cycle

    def visit(depth):
        return visit(depth - 1) if depth else tensor.shape

    visit(1)


def fail():
    chunks = [torch.empty(2 * MIB // 4, device="cuda")]  # mark: exception
    raise ValueError(len(chunks))


def hold_natively(capsules):
    tensor = torch.empty(2 * MIB // 4, device="cuda")  # mark: native
    capsules.append(torch.utils.dlpack.to_dlpack(tensor))


gc.disable()
meter, slotted, touchy, errors, capsules = Meter(), Slotted(), Touchy(), [], []
slotted.items = []
object.__setattr__(touchy, "hidden", [])
hidden = object.__getattribute__(touchy, "hidden")
by_key = {"hf_AbCdEfGhIjKlMnOpQrStUvWxYz012345": [], "what is my diagnosis?": [], "val/loss": []}
collect = make_collector()
recent = collections.deque(maxlen=100)

net = nn.Sequential(
    nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 1024), nn.Linear(1024, 256)
).cuda()
net[2].register_forward_hook(Recorder())
features = []
net[3].register_forward_hook(lambda module, inputs, output: features.append(output.detach()))
head = nn.Linear(512, 512).cuda()
total_loss = 0
batch = torch.empty(1024, 512, device="cuda")
leaf = torch.empty(2 * MIB // 4, device="cuda", requires_grad=True)

for step in steps():
    meter.seen.append(torch.empty(2 * MIB // 4, device="cuda"))  # mark: attribute
    slotted.items.append(torch.empty(2 * MIB // 4, device="cuda")[:8])  # mark: slot
    for kept in by_key.values():
        kept.append(torch.empty(2 * MIB // 4, device="cuda"))  # mark: keys
    collect(torch.empty(2 * MIB // 4, device="cuda"))  # mark: closure
    recent.append(torch.empty(2 * MIB // 4, device="cuda"))  # mark: bounded
    Registry.entries[step] = torch.empty(2 * MIB // 4, device="cuda")  # mark: class
    hidden.append(torch.empty(2 * MIB // 4, device="cuda"))  # mark: touchy
    table_for(step)
    make_cycle()
    hold_natively(capsules)
    Softclip.apply(leaf)
    try:
        fail()
    except ValueError as error:
        errors.append(error)
    with torch.no_grad():
        net(batch)  # mark: hooks
    total_loss = total_loss + head(batch).sin().sum()  # mark: graph
del hidden, kept

print(Touchy.touches)
