"""Lists PyTorch's CUDA kernels for simulator/values/, with what their schemas and names tell."""

from __future__ import annotations

import ctypes
import functools
import re
from typing import Any

import torch

from .values_flow import names
from .values_layout import introduce, key_number

# As `enum trait` in simulator/values/call.h, which says what they mean.
COMPUTES, DECIDES, RANKS, BOUNDS, PRODUCT, COUNTS, RANDOM, ALLOCATES, RESIZES, COPIES = (
    1 << bit for bit in range(10)
)

COMPARISONS = {"eq", "ne", "gt", "ge", "lt", "le"}
NAMES_BY_TRAIT = {
    DECIDES: " ".join(COMPARISONS)
    + " isnan isposinf isneginf isin signbit any all logical_and logical_or logical_not logical_xor"
    " argmax argmin max min topk sort kthvalue median mode multinomial bucketize searchsorted"
    " count_nonzero nonzero_static",
    RANKS: "topk",
    BOUNDS: "clamp",
    COUNTS | DECIDES: "nonzero _unique _unique2 unique_consecutive unique_dim"
    " unique_dim_consecutive nms equal",
    ALLOCATES: "empty empty_strided",
    RESIZES: "resize_",
    COPIES: "copy_",
}
TRAITS_BY_NAME: dict[str, int] = {}
for trait, text in NAMES_BY_TRAIT.items():
    for each in names(text):
        TRAITS_BY_NAME[each] = TRAITS_BY_NAME.get(each, 0) | trait

UNCOMPUTED = re.compile(
    r"conv(?!ert)|attention|cudnn|miopen|rnn|lstm|gru|(batch|layer|group|rms|weight)_norm|backward"
    r"|_fused_|fft|dropout|_sparse|quantiz|_local_scalar"
)
PRODUCTS = re.compile(r"(mm|mv|dot)_?$|linalg|cholesky|solve")

# These change `self` without reading it.
OVERWRITERS = names(
    "fill_ zero_ copy_ uniform_ normal_ random_ bernoulli_ exponential_ cauchy_ geometric_"
    " log_normal_ _foreach_zero_ _foreach_copy_"
)
# These write no memory, although their schemas may say so.
UNFOLLOWED = {"set_", "record_stream", "is_set_to", "is_pinned"}
# Batch normalisation does not declare what it writes. Gradients are taken to be finite.
ROLES_BY_ARGUMENT = {"running_mean": "u", "running_var": "u", "found_inf": "r"}

EXTENSIONS = ["torchvision::nms"]


class Operator:
    def __init__(self, full_name: str) -> None:
        self.full_name = full_name
        self.qualified, _, self.overload = full_name.partition(".")
        self.namespace, self.name = self.qualified.split("::")

    def schema(self) -> Any:
        return torch._C._dispatch_find_schema_or_throw(self.qualified, self.overload).schema()

    @functools.cached_property
    def function(self) -> Any:
        packet = getattr(getattr(torch.ops, self.namespace), self.name)
        return getattr(packet, self.overload or "default")

    @functools.cached_property
    def parameters(self) -> list[tuple[str, bool]]:
        """Each one's name, and whether it has to be given by that."""
        return [(argument.name, argument.kwarg_only) for argument in self.schema().arguments]

    @functools.cached_property
    def takes_numbers(self) -> bool:
        """Whether Python's numbers reach it as tensors that do not widen the result's type."""
        return bool(torch._C._should_allow_numbers_as_tensors(self.name))

    def role(self, argument: Any) -> str:
        if argument.name in ROLES_BY_ARGUMENT:
            return ROLES_BY_ARGUMENT[argument.name]
        alias = argument.alias_info
        if alias is None or not alias.is_write:
            return "r"
        return "w" if argument.kwarg_only or self.name in OVERWRITERS else "u"

    def traits(self, is_random: bool) -> int:
        traits = TRAITS_BY_NAME.get(self.name, 0)
        has_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key(self.full_name, "CPU")
        if traits & (ALLOCATES | RESIZES) or not has_kernel or UNCOMPUTED.search(self.name):
            return traits
        return traits | COMPUTES | RANDOM * is_random | PRODUCT * bool(PRODUCTS.search(self.name))


def is_view(returns: list[Any]) -> bool:
    alias = returns[0].alias_info if returns else None
    return alias is not None and not alias.is_write


class Operators(list[Operator]):
    def __init__(self, library: ctypes.CDLL) -> None:
        self.library = library

    def follow(self, full_name: str, key: str = "CUDA") -> None:
        operator = Operator(full_name)
        schema = operator.schema()
        arguments, returns = schema.arguments, schema.returns
        if operator.name in UNFOLLOWED or is_view(returns):
            return
        traits = operator.traits(any(argument.name == "generator" for argument in arguments))
        self.append(operator)
        self.library.vramtrace_values_follow(
            operator.qualified.encode(),
            operator.overload.encode(),
            key_number(key),
            len(self) - 1,
            traits,
            "".join(map(operator.role, arguments)).encode(),
            ctypes.c_size_t(len(returns)),
        )

    def follow_all(self) -> None:
        """Another library's schemas often hide what it writes, so its kernels count as foreign."""
        introduce(self.library)
        kernels = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
        for name in kernels:
            if name.startswith("aten::"):
                self.follow(name)
        if "aten::copy_" not in kernels:
            self.follow("aten::copy_", "CompositeExplicitAutograd")
        self.follow_extensions()

    def follow_extensions(self) -> int:
        followed = {operator.full_name for operator in self}
        for name in EXTENSIONS:
            exists = name not in followed and torch._C._dispatch_has_kernel(name)
            if exists and torch._C._dispatch_has_kernel_for_dispatch_key(name, "CUDA"):
                self.follow(name)
        return 0
