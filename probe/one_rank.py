"""Makes a PyTorch program one rank of a job whose other ranks do not run: `--world-size`.

The process groups stay NCCL's, so they keep tensors as long as they would, and the simulated NCCL
answers for the absent ranks. What is replaced here would start other ranks, or wait for them. The
simulated NCCL runs this file while PyTorch is being imported; it needs no tracer.
"""

from __future__ import annotations

import copy
import functools
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

WORLD_SIZE = int(os.environ["VRAMTRACE_SIM_WORLD"])
RANK = int(os.environ["VRAMTRACE_SIM_RANK"])
NCCL_ID_BYTES = 128
STAND_IN = "absent"
STORES: list[object] = []

Function = Callable[..., Any]


def replace(module: Any, name: str, replacement: Function) -> None:
    """The replacement gets the original, and the call's arguments by name."""
    original = getattr(module, name, None)
    if original is None:
        return
    signature = inspect.signature(original)

    @functools.wraps(original)
    def call(*positional: Any, **named: Any) -> Any:
        arguments = signature.bind(*positional, **named)
        arguments.apply_defaults()
        return replacement(original, **arguments.arguments)

    setattr(module, name, call)


def local_rank() -> int:
    return RANK % min(int(os.environ["VRAMTRACE_SIM_GPUS"]), WORLD_SIZE)


def become(command: list[str]) -> NoReturn:
    """Launchers put their own idea of the job into the environment, as accelerate does."""
    os.environ.update(RANK=str(RANK), WORLD_SIZE=str(WORLD_SIZE), LOCAL_RANK=str(local_rank()))
    sys.stdout.flush()
    sys.stderr.flush()
    os.execvp(command[0], command)


def launch(_: Function, entrypoint: Any, args: list[Any], **__: Any) -> dict[int, Any]:
    words = [
        word.replace("${local_rank}", str(local_rank())) if isinstance(word, str) else word
        for word in args
    ]
    if callable(entrypoint):
        return {RANK: entrypoint(*words)}
    become([entrypoint, *map(str, words)])


def adapt_deepspeed(runner: Any) -> None:
    def main(_: Function, args: list[str] | None = None) -> None:
        given = runner.parse_args(args)
        python = [sys.executable, "-u", *(["-m"] if given.module else [])]
        option = [] if given.no_local_rank else [f"--local_rank={local_rank()}"]
        become([*([] if given.no_python else python), given.user_script, *option, *given.user_args])

    replace(runner, "main", main)


def adapt_zero(utilities: Any) -> None:
    """ZeRO-3 compares its order of modules with rank 0's, and stops if that sends nothing."""
    replace(utilities, "assert_ints_same_as_other_ranks", lambda *_, **__: None)


def call_as(_: int, function: Function, index: int, *arguments: Any) -> None:
    function(index, *arguments)


def start_processes(original: Function, fn: Function, args: Any, nprocs: int, **rest: Any) -> Any:
    """Only a spawn that can be a machine's ranks is cut down to one process."""
    if nprocs not in (WORLD_SIZE, int(os.environ["VRAMTRACE_SIM_GPUS"])):
        return original(fn, args, nprocs, **rest)
    return original(call_as, (fn, RANK % nprocs, *args), 1, **rest)


def make_store_class(distributed: Any) -> Any:
    class Store(distributed.Store):  # type: ignore[misc]
        """Never waits. All that PyTorch fetches from another rank is NCCL's id, which is unused."""

        def __init__(self, *_: Any, **__: Any) -> None:
            super().__init__()
            self.values: dict[str, bytes] = {}
            # PyTorch holds only the native half of this object.
            STORES.append(self)

        def set(self, key: str, value: str | bytes) -> None:
            self.values[key] = value.encode() if isinstance(value, str) else bytes(value)

        def get(self, key: str) -> bytes:
            return self.values.get(key, bytes(NCCL_ID_BYTES))

        def add(self, key: str, amount: int) -> int:
            total = int(self.values.get(key, 0)) + amount * WORLD_SIZE
            self.set(key, str(total))
            return total

        def compare_set(self, key: str, expected: str | bytes, value: str | bytes) -> bytes:
            expected = expected.encode() if isinstance(expected, str) else bytes(expected)
            if self.values.get(key, b"") == expected:
                self.set(key, value)
            return self.values.get(key, expected)

        def check(self, keys: list[str]) -> bool:
            return all(key in self.values for key in keys)

        def delete_key(self, key: str) -> bool:
            return self.values.pop(key, None) is not None

        def num_keys(self) -> int:
            return len(self.values)

        def wait(self, *_: Any) -> None:
            pass

        def clone(self) -> Store:
            return self

    return Store


def make_fake_backend(_: Any, rank: int, size: int, __: Any) -> Any:
    fake = importlib.import_module("torch.testing._internal.distributed.fake_pg").FakeProcessGroup
    backend = getattr(fake, "_create_internal", fake)(rank, size)
    if hasattr(getattr(backend, "options", None), "simulate_uniform_ranks"):
        backend.options.simulate_uniform_ranks = True
    return backend


def adapt_groups(c10d: Any) -> None:
    def initialize(original: Function, **arguments: Any) -> Any:
        for name, ours in ("world_size", WORLD_SIZE), ("rank", RANK):
            if arguments[name] not in (-1, None, ours):
                option = "--" + name.replace("_", "-")
                raise ValueError(
                    f"vramtrace: the program asks for {name}={arguments[name]}, "
                    f"but {option} is {ours}: make them agree"
                )
        arguments.update(world_size=WORLD_SIZE, rank=RANK, init_method=None)
        return original(**arguments | {"store": make_store_class(c10d)()})

    def create(original: Function, backend: str, **arguments: Any) -> Any:
        """Gloo connects to every rank at once, so PyTorch's fake backend stands in for it."""
        if "gloo" not in backend:
            return original(backend=backend, **arguments)
        if STAND_IN not in c10d.Backend.backend_list:
            c10d.Backend.register_backend(STAND_IN, make_fake_backend, devices=["cpu", "cuda"])
        backends = c10d.Backend(backend.replace("gloo", STAND_IN))
        group, store = original(backend=backends, **arguments)
        if group in c10d._world.pg_map:
            c10d._world.pg_map[group] = backend, store
        return group, store

    def split(_: Function, parent_pg: Any, split_ranks: list[list[int]], **arguments: Any) -> Any:
        """ncclCommSplit is not told how many join, and a new communicator costs the same."""
        members = c10d.get_process_group_ranks(parent_pg or c10d._get_default_group())
        for ranks in ([members[index] for index in indices] for indices in split_ranks):
            if RANK in ranks:
                accepted = inspect.signature(c10d.new_group).parameters
                arguments["sort_ranks"] = False
                return c10d.new_group(
                    ranks, **{k: v for k, v in arguments.items() if k in accepted}
                )
        return c10d.GroupMember.NON_GROUP_MEMBER

    # These make threads of PyTorch's poll the store, which in Python would hang the program's exit.
    os.environ.update(TORCH_NCCL_DUMP_ON_TIMEOUT="0", TORCH_NCCL_PROPAGATE_ERROR="0")
    replace(c10d, "init_process_group", initialize)
    replace(c10d, "_new_process_group_helper", create)
    replace(c10d, "split_group", split)
    replace(c10d, "_get_split_source", lambda *_, **__: None)
    replace(c10d, "monitored_barrier", lambda *_, **__: None)
    adapt_objects(c10d)


@functools.cache
def warn_of_absent_sender(function: str) -> None:
    print(
        f"vramtrace: {function} got nothing, since its sender is not the rank that runs; "
        "--rank picks that one",
        file=sys.stderr,
    )


def adapt_objects(c10d: Any) -> None:
    def is_member(group: Any) -> bool:
        return bool(c10d.get_rank(group) >= 0)

    def gather(_: Function, obj: Any, group: Any, **arguments: Any) -> None:
        gathered = arguments.get("object_list", arguments.get("object_gather_list"))
        if gathered is not None and is_member(group):
            gathered[:] = [copy.deepcopy(obj) for _ in gathered]

    def receive(
        original: Function, object_list: list[Any], src: int | None, group: Any, **arguments: Any
    ) -> Any:
        sender = arguments.get("group_src")
        is_sender = (src or 0) == RANK if sender is None else sender == c10d.get_rank(group)
        if not is_sender and is_member(group) and any(item is None for item in object_list):
            warn_of_absent_sender(original.__name__)
        return src if original.__name__ == "recv_object_list" else None

    def scatter(
        original: Function,
        scatter_object_output_list: list[Any],
        scatter_object_input_list: list[Any] | None,
        group: Any,
        **_: Any,
    ) -> None:
        if not is_member(group):
            return
        own = scatter_object_input_list and scatter_object_input_list[c10d.get_rank(group)]
        scatter_object_output_list[0] = copy.deepcopy(own)
        if own is None:
            warn_of_absent_sender(original.__name__)

    replace(c10d, "all_gather_object", gather)
    replace(c10d, "gather_object", gather)
    replace(c10d, "broadcast_object_list", receive)
    replace(c10d, "recv_object_list", receive)
    replace(c10d, "scatter_object_list", scatter)


def adapt_stores(distributed: Any) -> None:
    """A TCPStore would listen on every interface, and wait for the other ranks."""
    distributed.TCPStore = make_store_class(distributed)


ADAPTERS: dict[str, Callable[[Any], None]] = {
    "torch.distributed": adapt_stores,
    "torch.distributed.distributed_c10d": adapt_groups,
    "torch.distributed.launcher.api": lambda api: replace(api, "launch_agent", launch),
    "torch.multiprocessing.spawn": lambda spawn: replace(spawn, "start_processes", start_processes),
    "deepspeed.launcher.runner": adapt_deepspeed,
    "deepspeed.runtime.zero.utils": adapt_zero,
}


class Finder:
    """Adapts each module as soon as it has run, before anything can import its names."""

    def find_spec(self, name: str, *_: Any) -> Any:
        adapt = ADAPTERS.pop(name, None)
        if adapt is None:
            return None
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            ADAPTERS[name] = adapt
        if spec:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: Any) -> None:
                execute(module)
                adapt(module)

            spec.loader.exec_module = execute_and_adapt
        return spec


def start() -> None:
    sys.meta_path.insert(0, Finder())
