"""Gives PyTorch's small tensors their values on the simulated GPU.

simulator/values/ notes which operators made each tensor. When the program reads one, it asks the
functions here, on a thread of its own, while the reading thread waits.
"""

from __future__ import annotations

import ctypes
import gc
import json
import os
import struct
import sys
from collections.abc import Callable

FAILED = -1
ANSWER = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.c_char_p)


class Probe:
    def __init__(self, library: ctypes.CDLL) -> None:
        # These import PyTorch, which has to be whole by then.
        from . import values_assumed, values_computed, values_operators

        self.library = library
        self.has_failed = False
        self.decoder = json.JSONDecoder(object_hook=self.decode)
        self.reference = values_computed.Reference
        operators = values_operators.Operators(library)
        reads = values_assumed.Reads(is_traced=hasattr(ctypes.CDLL(None), "vramtrace_note"))
        self.functions: dict[bytes, Callable[..., int]] = {
            b"compute": lambda number, *rest: values_computed.compute(operators[number], *rest),
            b"follow_extensions": operators.follow_extensions,
            b"assume": reads.assume,
            b"assume_count": lambda thread, number, *rest: reads.assume_count(
                thread, operators[number].name, *rest
            ),
            b"use_of_reals": reads.use_of_reals,
        }
        self.callback = ANSWER(self.answer)
        library.vramtrace_values_connect(self.callback)
        operators.follow_all()

    def decode(self, fields: dict[str, int]) -> object:
        if "real" in fields:
            return struct.unpack("d", struct.pack("q", fields["real"]))[0]
        return self.reference(fields["operand"]) if "operand" in fields else None

    def answer(self, function: bytes, arguments: bytes) -> int:
        with WithoutCollector():
            try:
                return int(self.functions[function](*self.decoder.decode(arguments.decode())))
            except Exception as error:
                if not self.has_failed:
                    note(self.library, "some values that PyTorch computes read as zero", error)
                self.has_failed = True
                return FAILED


class WithoutCollector:
    """A collection here would free the program's tensors at another time, and on another stack."""

    def __enter__(self) -> None:
        self.was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self.was_enabled:
            gc.enable()


def note(library: ctypes.CDLL, loss: str, error: Exception) -> None:
    """An exception's own text may quote the program's data, so this gives its type and line."""
    entry, place = error.__traceback__, ""
    while entry:
        folder, file = os.path.split(entry.tb_frame.f_code.co_filename)
        if folder == os.path.dirname(__file__):
            place = f"{file}:{entry.tb_lineno}"
        entry = entry.tb_next
    text = f"{loss}: the probe stopped with {type(error).__name__} at {place}"
    library.vramtrace_values_note(text.encode())


started: list[Probe] = []


def start(path: str) -> None:
    library = ctypes.CDLL(path)
    torch = sys.modules.get("torch")
    if not torch or getattr(torch.__spec__, "_initializing", False):
        library.vramtrace_values_postpone()
        return
    with WithoutCollector():
        try:
            started.append(Probe(library))
        except Exception as error:
            loss = "the simulated GPU does not know this PyTorch, so computed values read as zero"
            note(library, loss, error)
