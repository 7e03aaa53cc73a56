"""Watches vLLM's worker: its settings, how it divides the card, and the kind of each pass.

The wrappers pass every argument, result and exception on. A fault of ours costs only a note.
"""

from __future__ import annotations

import copy
import functools
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import Any, Callable, Protocol

PLANNING = "vllm.v1.core.kv_cache_planning"

Observer = Callable[..., None]


class Tracer(Protocol):
    """interpose/pools/vllm/worker.c has the functions, and include/inference_facts.h the keys."""

    def record_fact(self, key: str, value: str, /) -> None: ...

    def record_loss(self, failure: str, /) -> None: ...

    def begin_pass(self, name: str, /) -> int: ...

    def end_pass(self, number: int, /) -> None: ...

    def record_refusal(self, needed: int, room: int, /) -> None: ...


class Watcher:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.layers: Any = None
        self.cache: Any = None
        self.has_token: Any = None
        self.is_warming_up = False

    @contextmanager
    def guarded(self, place: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.tracer.record_loss(f"{type(error).__name__} in {place}")

    def after(self, owner: Any, name: str, observer: Observer) -> None:
        """The observer gets the function's result, and then its arguments."""
        with self.guarded(name):
            original = getattr(owner, name)

            @functools.wraps(original)
            def observed(*arguments: Any, **keywords: Any) -> Any:
                result = original(*arguments, **keywords)
                with self.guarded(name):
                    observer(result, *arguments, **keywords)
                return result

            setattr(owner, name, observed)

    def around(
        self, owner: Any, name: str, context: Callable[..., AbstractContextManager[None]]
    ) -> None:
        with self.guarded(name):
            original = getattr(owner, name)

            @functools.wraps(original)
            def observed(*arguments: Any, **keywords: Any) -> Any:
                with context(*arguments, *keywords.values()):
                    return original(*arguments, **keywords)

            setattr(owner, name, observed)

    def record(self, **facts: object) -> None:
        for key, value in facts.items():
            self.tracer.record_fact(key, str(value))

    def refuse(self, what: str, needed: int, room: int) -> None:
        self.record(refused=what)
        self.tracer.record_refusal(needed, max(room, 0))

    def see_settings(self, worker: Any) -> None:
        self.record(
            request_tokens=worker.model_config.max_model_len,
            most_sequences=worker.scheduler_config.max_num_seqs,
            is_eager=int(worker.model_config.enforce_eager),
            kv_cache_type=worker.cache_config.cache_dtype,
            card_bytes=worker.init_snapshot.total_memory,
            budget_bytes=int(worker.requested_memory),
        )

    @contextmanager
    def asking_for_budget(self, *arguments: Any) -> Iterator[None]:
        try:
            yield
        except ValueError:
            with self.guarded("request_memory"):
                card, settings = arguments[:2]
                budget = int(card.total_memory * settings.resolved_gpu_memory_utilization)
                self.record(card_bytes=card.total_memory, budget_bytes=budget)
                self.refuse("budget", budget, card.free_memory)
            raise

    def check_room(self, worker: Any, groups: Any, room: Callable[[int], int]) -> None:
        """Makes the engine's own check, since that may run in a process that has no GPU.

        `room` gives the bytes for the cache from the size of a block.
        """
        planning, config = import_module(PLANNING), worker.vllm_config
        builder = planning.get_kv_cache_config_builder(config)
        needed = planning._max_memory_usage_bytes_from_groups(builder, config, groups)
        block = planning._pool_bytes_per_block_from_builder(builder, config, groups)
        usable = room(block) - block  # One block stays empty.

        self.see_settings(worker)
        self.record(request_bytes=needed)
        shortens_requests = worker.model_config.original_max_model_len == -1
        if usable < (block if shortens_requests else needed):
            self.refuse("kv_cache", needed, usable)

    def see_layers(self, layers: Any, _worker: Any) -> None:
        self.layers = layers

    def see_profile(self, available: int, worker: Any) -> None:
        if hasattr(worker, "peak_activation_memory"):
            graphs = worker.cudagraph_memory_estimate
            self.record(activation_bytes=worker.peak_activation_memory - graphs, graph_bytes=graphs)
        blocks = worker.cache_config.num_gpu_blocks_override
        if self.layers:
            groups = import_module(PLANNING).get_global_kv_cache_groups(
                worker.vllm_config, [copy.copy(self.layers)]
            )
            self.check_room(worker, groups, lambda size: blocks * size if blocks else available)

    def see_cache(self, _result: None, worker: Any, kv_cache_config: Any) -> None:
        self.cache = copy.copy(kv_cache_config)
        self.after(worker.model_runner, "capture_model", self.see_graphs)
        if not worker.cache_config.enable_extensible_kv_cache:
            self.see_final_size(None, worker, self.cache.num_blocks)

    def see_graphs(self, size: int, **_keywords: Any) -> None:
        self.record(graph_bytes=size)

    def see_warm_up(self, times: Any, worker: Any) -> None:
        if times.num_kv_blocks is not None:
            blocks = min(times.num_kv_blocks, self.cache.num_blocks)
            self.check_room(worker, self.cache.kv_cache_groups, lambda size: blocks * size)

    def see_final_size(self, _result: None, worker: Any, num_blocks: int) -> None:
        if not self.cache.kv_cache_groups:
            return
        whole = copy.copy(self.cache)
        whole.num_blocks, whole.kv_cache_groups = num_blocks, list(whole.global_kv_cache_groups)
        capacity_of = import_module("vllm.v1.core.kv_cache_utils").get_kv_cache_capacity
        self.record(kv_cache_tokens=capacity_of(worker.vllm_config, whole)[0])
        # The engine may have shortened its requests to fit.
        self.check_room(worker, self.cache.kv_cache_groups, lambda size: num_blocks * size)

    @contextmanager
    def warming_up(self, *_arguments: Any) -> Iterator[None]:
        self.is_warming_up = True
        try:
            yield
        finally:
            self.is_warming_up = False

    @contextmanager
    def running_pass(self, *arguments: Any) -> Iterator[None]:
        number = 0
        with self.guarded("execute_model"):
            batch = arguments[1]
            if batch.total_num_scheduled_tokens and not self.is_warming_up:
                number = self.tracer.begin_pass("prefill" if _reads_prompt(batch) else "decoding")
        try:
            yield
        finally:
            if number:
                self.tracer.end_pass(number)

    @contextmanager
    def sampling(self, worker: Any, *_arguments: Any) -> Iterator[None]:
        with self.guarded("sample_tokens"):
            state = worker.model_runner.execute_model_state
            self.has_token = _has_token(state.input_batch) if state else None
        yield

    def count_tokens(self, output: Any, *_arguments: Any, **_keywords: Any) -> None:
        """A kernel counts each request's new tokens. With zeros, no request would ever end."""
        if hasattr(output, "num_sampled_tokens_np"):
            output.num_sampled_tokens_np = self.has_token


def _reads_prompt(batch: Any) -> bool:
    running = batch.scheduled_cached_reqs
    return bool(batch.scheduled_new_reqs) or any(map(running.is_context_phase, running.req_ids))


def _has_token(batch: Any) -> Any:
    """1 for each request whose prompt has been read by the end of this pass, or else 0."""
    read = batch.num_computed_prefill_tokens_np + batch.num_scheduled_tokens
    return (read >= batch.prefill_len_np).astype("int32")


def watch(tracer: Tracer) -> bool | None:
    module = sys.modules.get("vllm.v1.worker.gpu_worker")
    worker = getattr(module, "Worker", None)
    if worker is None:
        return None

    watcher = Watcher(tracer)
    watcher.around(module, "request_memory", watcher.asking_for_budget)
    watcher.after(worker, "load_model", lambda _, loaded, **__: watcher.see_settings(loaded))
    watcher.after(worker, "get_kv_cache_layer_configs", watcher.see_layers)
    watcher.after(worker, "determine_available_memory", watcher.see_profile)
    watcher.after(worker, "initialize_from_config", watcher.see_cache)
    watcher.around(worker, "compile_or_warm_up_model", watcher.warming_up)
    watcher.after(worker, "compile_or_warm_up_model", watcher.see_warm_up)
    watcher.after(worker, "extend_kv_cache", watcher.see_final_size)
    watcher.around(worker, "execute_model", watcher.running_pass)
    if "VRAMTRACE_SIM_GPU" in os.environ:
        watcher.around(worker, "sample_tokens", watcher.sampling)
        watcher.after(worker, "sample_tokens", watcher.count_tokens)
    return True
