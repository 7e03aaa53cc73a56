"""Answers a read of a value that is not known, and finds out what the program does with it."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
from collections import Counter
from dataclasses import replace
from types import FrameType
from typing import Any

import torch

from .values_computed import CHOSEN, UNKNOWN, memory_at, plausible
from .values_flow import Flow, flow_at
from .values_layout import BOOL, TYPES

# As `enum vrt_read_use` in include/read_use.h.
LOGGED, BRANCH, SHAPE = 2, 3, 4

MOST_MADE_UP = 1 << 16
MOST_CALLERS = 3
MOST_NAMED = 3
# A loop that waits for a guessed number to converge gets this many turns. One that waits for a
# chosen token may have a limit of its own, so it is only pointed out, and later.
MOST_TURNS, MANY_TURNS = 1000, 10000
LARGE = 10000

TORCH = os.path.dirname(torch.__file__) + os.sep
# These only pass a call on.
WRAPPERS = tuple(
    TORCH + name
    for name in (
        "_tensor.py",
        "_ops.py",
        "_jit_internal.py",
        "functional.py",
        "overrides.py",
        "nn/functional.py",
        "utils/_device.py",
        "_dynamo/eval_frame.py",
    )
)


def frames_of(thread: int) -> list[FrameType]:
    frames, frame = [], sys._current_frames().get(thread)
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def is_printing(frames: list[FrameType]) -> bool:
    return any(frame.f_code.co_name in ("__repr__", "__str__", "__format__") for frame in frames)


def without_wrappers(frames: list[FrameType]) -> list[FrameType]:
    return [frame for frame in frames if frame.f_code.co_filename not in WRAPPERS]


def place_of(frames: list[FrameType]) -> str:
    frame = without_wrappers(frames)[0]
    return f"{frame.f_code.co_filename.rpartition('-packages/')[2]}:{frame.f_lineno}"


def flow_in(frames: list[FrameType], kind: str) -> Flow:
    whole = Flow(is_returned=not is_printing(frames))
    for frame in without_wrappers(frames)[: MOST_CALLERS + 1]:
        if not whole.is_returned:
            break
        code = frame.f_code
        flow = flow_at(code, code.co_filename, frame.f_lineno or 0, frame.f_lasti, kind)
        # Without the source, only the type says anything.
        flow = flow or Flow(branches=kind == "bool", shapes=kind == "int")
        whole = replace(
            flow,
            shapes=whole.shapes or flow.shapes,
            branches=whole.branches or flow.branches,
            ends_loop=whole.ends_loop or flow.ends_loop,
        )
        kind = "verdict" if flow.is_returned_as_it_is else "result"
    return whole


def kind_of(values: Any) -> str:
    if values.numel() != 1 or values.is_floating_point():
        return "other"
    return "bool" if values.dtype == torch.bool else "int"


def use_of(flow: Flow) -> int:
    return SHAPE if flow.shapes else BRANCH if flow.branches else LOGGED


def say(text: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"vramtrace: {text}\n".encode(errors="replace"))


class Reads:
    def __init__(self, is_traced: bool) -> None:
        self.turns: Counter[str] = Counter()
        self.steered: dict[str, int] = {}
        self.latest = ""
        self.process = os.getpid()
        # The command says all this itself, if it has a trace.
        if not is_traced:
            atexit.register(self.sum_up)

    def remember(self, frames: list[FrameType], use: int) -> int:
        if without_wrappers(frames):
            self.latest = place_of(frames)
            if use != LOGGED:
                self.steered.setdefault(self.latest, use)
        return use

    def take_turn(self, place: str, values: Any, basis: int) -> None:
        self.turns[place] += 1
        turns = self.turns[place]
        waited = f"a loop has waited {turns:,} turns for an assumed value at {place}"
        if basis == CHOSEN:
            if turns == MANY_TURNS:
                say(f"{waited}, and may never end")
            return
        if turns == MOST_TURNS:
            say(f"{waited}; the value now changes, so that the loop can end")
        if turns < MOST_TURNS or turns % MOST_TURNS > 1:
            return
        # It may wait for an error to fall, or for a score to rise.
        if values.dtype != torch.bool:
            values.fill_((LARGE if values.is_floating_point() else 1) * (turns % MOST_TURNS))
        elif turns % MOST_TURNS == 0:
            values.logical_not_()

    def assume(self, thread: int, address: int, size: int, kind: int, basis: int) -> int:
        """Changes the values that the thread is about to get, where that is called for."""
        values, frames = memory_at(address, size, TYPES[kind]), frames_of(thread)
        if basis == UNKNOWN and values.is_floating_point() and values.numel() <= MOST_MADE_UP:
            values.copy_(plausible(values.numel()))
        flow = flow_in(frames, kind_of(values))
        if flow.passes_with is not None and flow.passes_with != bool(values):
            values.fill_(flow.passes_with)
            return self.remember(frames, BRANCH)
        if flow.ends_loop:
            self.take_turn(place_of(frames), values, basis)
        return self.remember(frames, use_of(flow))

    def assume_count(self, thread: int, operator: str, address: int, basis: int) -> int:
        if operator == "equal":
            return self.assume(thread, address, 1, BOOL, basis)
        frames = frames_of(thread)
        return self.remember(frames, LOGGED if is_printing(frames) else SHAPE)

    def use_of_reals(self, thread: int) -> int:
        return use_of(flow_in(frames_of(thread), "other"))

    def sum_up(self) -> None:
        if os.getpid() != self.process:
            return
        for use, what in ((SHAPE, "a shape"), (BRANCH, "a branch")):
            places = [place for place, each in self.steered.items() if each == use]
            if places:
                more = " and elsewhere" * (len(places) > MOST_NAMED)
                say(f"{what} rested on an assumed value at {', '.join(places[:MOST_NAMED])}{more}")
        error = getattr(sys, "last_value", None)
        if self.latest and error and not isinstance(error, torch.cuda.OutOfMemoryError):
            say(f"the program failed after it read an assumed value at {self.latest}")
