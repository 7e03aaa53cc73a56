"""How the program itself would spell the step from an object to those that it refers to."""

from __future__ import annotations

import re
from collections import deque
from functools import _lru_cache_wrapper
from types import (
    AsyncGeneratorType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
)
from typing import Any, NamedTuple

from . import tensors
from .objects import attributes, elements, entries, function_name, is_a, local_variables, own_dict
from .tracer import Tracer

# Any other key may be the program's data, such as a prompt or an address.
_NAME_LIKE = re.compile(r"[\w./-]{1,48}")
_OF_MODULES = ("_modules", "_parameters", "_buffers")
_FRAME_ATTRIBUTES = {
    GeneratorType: "gi_frame",
    CoroutineType: "cr_frame",
    AsyncGeneratorType: "ag_frame",
}


class Hop(NamedTuple):
    text: str = ""  # What it adds to the path, or with a function, the new path.
    function: str = ""
    to_namespace: bool = False  # It leads to a dictionary of attributes.
    is_item: bool = False  # Of a container, whose items are all alike.


def _key_text(tracer: Tracer, key: object) -> str:
    if type(key) is int and abs(key) < 1_000_000:
        return f"[{key}]"
    if type(key) is not str:
        return "[...]"
    if key.isprintable() and tracer.looks_secret(key):
        return "[***]"
    return f"[{key!r}]" if _NAME_LIKE.fullmatch(key) else "[...]"


def _attribute_hop(tracer: Tracer, name: object) -> Hop:
    if type(name) is str and name in _OF_MODULES:
        return Hop(to_namespace=True)
    if type(name) is str and name.isdigit():
        return Hop(f".{name}")
    if (
        type(name) is str
        and name.isidentifier()
        and not (_has_digit(name) and tracer.looks_secret(name))
    ):
        return Hop(f".{name}")
    return Hop(_key_text(tracer, name))


def _has_digit(name: str) -> bool:
    """A long name of a programmer's can look random too, but seldom with digits in it."""
    return any(map(str.isdigit, name))


def _frame_of(value: Any) -> FrameType | None:
    for kind, attribute in _FRAME_ATTRIBUTES.items():
        if type(value) is kind:
            value = getattr(value, attribute)
    return value if type(value) is FrameType else None


def closure_hops(function: Any) -> dict[int, Hop]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or ())
    return {id(cell): Hop(name, function.__code__.co_name) for name, cell in cells}


def hops_from(tracer: Tracer, value: Any, wanted: set[int], is_namespace: bool) -> dict[int, Hop]:
    """By id, for those of the wanted objects that it has a name for."""
    if frame := _frame_of(value):
        variables = local_variables(tracer, frame)
        return {
            id(item): Hop(name, function_name(frame.f_code)) for name, item in reversed(variables)
        }
    if type(value) is MethodType:
        return {id(value.__self__): Hop(".__self__")}
    if is_a(value, type):
        return dict.fromkeys(wanted, Hop(to_namespace=True))

    hops = {id(own_dict(value)): Hop(to_namespace=True)}
    for name, item in attributes(value):
        if id(item) in wanted:
            hops.setdefault(id(item), _attribute_hop(tracer, name))
    for key, item in entries(value):
        if id(item) in wanted:
            hop = Hop(_key_text(tracer, key), is_item=True)
            hops[id(item)] = _attribute_hop(tracer, key) if is_namespace else hop
    for index, item in enumerate(elements(value)):
        if id(item) in wanted:
            hops[id(item)] = Hop(f"[{index}]", is_item=True)
    if type(value) is FunctionType:
        hops[id(value.__defaults__)] = Hop(".__defaults__")
        hops[id(value.__globals__)] = Hop(".__globals__", to_namespace=True)
    elif is_a(value, tensors.Tensor):
        hops[id(tensors.gradient_of(value))] = Hop(".grad")
    return hops


def bound_of(container: Any, owner: object) -> tuple[int, int]:
    """The length and the limit of one that drops its oldest items or refuses more; or zeros."""
    if type(container) is _lru_cache_wrapper:
        info = container.cache_info()
        return info.currsize, info.maxsize or 0
    if not is_a(container, deque):
        return 0, 0
    # queue.Queue and asyncio.Queue keep their limit beside their deque.
    beside = dict(entries(owner) or attributes(owner))
    limit = (
        deque.__dict__["maxlen"].__get__(container)
        or beside.get("maxsize")
        or beside.get("_maxsize")
    )
    return deque.__len__(container), limit if type(limit) is int and limit > 0 else 0
