"""Reads tensors and autograd's graph, without running the program's code or using the GPU.

It makes no storage objects, which PyTorch would keep and count as users of the memory.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .objects import class_attributes, is_a
from .tracer import Tracer

torch: Any = sys.modules["torch"]
Tensor: Any = getattr(torch._C, "TensorBase", None) or torch._C._TensorBase
Storage: Any = torch._C.StorageBase
Context: Any = torch._C._FunctionBase

_SPARSE_PARTS = {
    torch.sparse_coo: ("_indices", "_values"),
    torch.sparse_csr: ("crow_indices", "col_indices", "values"),
    torch.sparse_bsr: ("crow_indices", "col_indices", "values"),
    torch.sparse_csc: ("ccol_indices", "row_indices", "values"),
    torch.sparse_bsc: ("ccol_indices", "row_indices", "values"),
}


def _start_of(tensor: Any) -> int:
    if hasattr(torch._C, "_data_address"):
        return int(torch._C._data_address(tensor))
    offset = Tensor.storage_offset(tensor) * Tensor.element_size(tensor)
    return int(Tensor.data_ptr(tensor) - offset)


def addresses_of(value: Any) -> list[int]:
    """Where the memory of a tensor or a storage starts. A wrapper subclass has none of its own."""
    try:
        if is_a(value, Storage):
            return [Storage.data_ptr(value)]
        if torch._C._dispatch_keys(value).has(torch._C.DispatchKey.Python):
            return [_start_of(value)] if hasattr(torch._C, "_data_address") else []
        if parts := _SPARSE_PARTS.get(Tensor.layout.__get__(value)):
            with torch.no_grad():
                return [_start_of(getattr(Tensor, part)(value)) for part in parts]
        return [_start_of(value)]
    except RuntimeError:
        return []


def gradient_of(tensor: Any) -> Any:
    """PyTorch warns of any other tensor's."""
    wants_one = Tensor.is_leaf.__get__(tensor) or Tensor.retains_grad.__get__(tensor)
    return Tensor.grad.__get__(tensor) if wants_one else None


def node_of(tensor: Any) -> Any:
    """A view's own node saves nothing, and asking for it can make a new one."""
    if Tensor._is_view(tensor):
        tensor = Tensor._base.__get__(tensor)
    return Tensor.grad_fn.__get__(tensor)


class Graphs:
    """Visits each node once, whichever tensor leads to it first."""

    def __init__(self, tracer: Tracer) -> None:
        self.nodes: dict[int, Any] = {}
        self.getters: dict[int, list[Any]] = {}
        # Unpacking a saved tensor runs its hooks, which may recompute a whole layer.
        self.shows_packed = hasattr(torch._C._autograd.SavedTensor, "data")
        self.is_readable = self.shows_packed or not tracer.may_have_saving_hooks()

    def _getters_of(self, node: Any) -> list[Any]:
        kind = Context if is_a(node, Context) else type(node)
        if id(kind) not in self.getters:
            members = class_attributes(kind)
            saved = [name for name in members if name.startswith("_raw_saved_")]
            if kind is Context and not self.shows_packed:
                saved = ["saved_tensors"]
            elif not self.shows_packed:
                saved = [name.removeprefix("_raw") for name in saved]
            names = [*(saved if self.is_readable else []), "variable"]
            self.getters[id(kind)] = [members[name] for name in names if name in members]
        return self.getters[id(kind)]

    def _saved_by(self, node: Any) -> Iterator[Any]:
        for getter in self._getters_of(node):
            try:
                found = getter.__get__(node)
                for item in found if type(found) is tuple else (found,):
                    yield item.data if type(item) is torch._C._autograd.SavedTensor else item
            except RuntimeError:  # A backward pass has freed it.
                continue

    def contents(self, start: Any) -> Iterator[Any]:
        """What the new nodes of the graph hold: tensors, packed ones, and functions' contexts."""
        waiting = [start]
        while waiting:
            node = waiting.pop()
            if node is None or id(node) in self.nodes:
                continue
            self.nodes[id(node)] = node
            yield from self._saved_by(node)
            yield node
            try:
                edges = (Context if is_a(node, Context) else type(node)).next_functions.__get__(
                    node
                )
            except RuntimeError:  # A context has outlived its node.
                continue
            waiting += [later for later, _ in edges]
