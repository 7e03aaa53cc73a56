"""Words a report's last state for a notebook: who still holds GPU memory, by cell and line."""

from __future__ import annotations

import linecache
import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from ._command import run_command

MOST_ROWS = 15
HOLDER_LISTS = {
    "allocated_by": "Live blocks",
    "stranded_by": "Idle cache that live blocks keep from being released",
    "pending_by": "Freed, but still in use on another stream",
    "direct_by": "Direct allocations, outside any pool",
    "managed_by": "Managed memory",
}


def _size(count: int) -> str:
    for unit, shift, digits in (("GiB", 30, 2), ("MiB", 20, 1), ("KiB", 10, 1)):
        if count >> shift:
            return f"{count / (1 << shift):.{digits}f} {unit}"
    return f"{count} B"


def _place(shell: InteractiveShell, site: dict[str, Any]) -> str:
    file, line = site.get("file"), site.get("line")
    if not file or not line:
        return str(site.get("function") or site.get("module") or "an unknown line")
    # IPython knows its cells by their files from version 8.6 on.
    label = getattr(shell.compile, "format_code_name", lambda _: None)(file)
    name = label[1] if label else os.path.basename(file)
    library = f" ({site['library']})" if site.get("library") else ""
    return f"{name}, line {line}{library}: {linecache.getline(file, line).strip()}".rstrip(": ")


def _device_lines(shell: InteractiveShell, device: dict[str, Any]) -> Iterator[str]:
    end = device["end"]
    ledger = end["ledger"]
    terms = [
        f"{_size(ledger[f'{term}_bytes'])} {term}"
        for term in ("allocated", "reserved", "direct")
        if ledger[f"{term}_bytes"] is not None
    ]
    yield f"GPU {device['device']} now: {', '.join(terms)}"
    for key, title in HOLDER_LISTS.items():
        # Without a pool, the report counts direct memory as allocated too.
        is_repeat = key == "allocated_by" and not ledger["allocated_bytes"]
        holders = [] if is_repeat else end[key] or []
        if holders:
            yield f"\n{title}"
        for holder in holders[:MOST_ROWS]:
            yield f"  {_size(holder['bytes']):>10}  {_place(shell, holder)}"
        if rest := holders[MOST_ROWS:]:
            yield f"  {_size(sum(holder['bytes'] for holder in rest)):>10}  {len(rest)} more lines"
    if ledger["releasable_bytes"]:
        yield f"\nEmptying the cache would release {_size(ledger['releasable_bytes'])}."
    if ledger["untracked_bytes"]:
        yield f"\nAbout {_size(ledger['untracked_bytes'])} is CUDA's own, and goes with the kernel."
    yield ""


def _is_gpu_tensor(value: Any) -> bool:
    # Asking any other object for an attribute could run the user's code.
    torch = sys.modules.get("torch")
    return torch is not None and issubclass(type(value), torch.Tensor) and bool(value.is_cuda)


def _hidden_references(shell: InteractiveShell) -> Iterator[str]:
    """What a notebook keeps alive after `del`."""
    for number, value in shell.user_ns.get("Out", {}).items():
        if _is_gpu_tensor(value):
            # `%reset out` leaves IPython's hidden copy of the name.
            yield f"A GPU tensor is kept as Out[{number}]. `%xdel _{number}` drops it."
    error = getattr(sys, "last_value", None)
    # Its first two frames are IPython's and the cell's, which have no variables of their own.
    if error and len(list(traceback.walk_tb(error.__traceback__))) > 2:
        yield (
            f"The last error ({type(error).__name__}) keeps the variables of the functions that it "
            "left. To drop them, run a cell that fails, such as `1/0`, and then `gc.collect()`."
        )


def _keeper_lines(devices: list[dict[str, Any]]) -> Iterator[str]:
    for device in devices:
        if device["kept_by"]:
            yield "Kept by" if len(devices) == 1 else f"Kept on GPU {device['device']} by"
            for keeper in device["kept_by"][:MOST_ROWS]:
                yield f"  {_size(keeper['bytes']):>10}  {keeper['text']}"
            yield ""


def describe_holders(
    shell: InteractiveShell, report: dict[str, Any], devices: list[dict[str, Any]]
) -> str:
    """`devices` are those of `leaks`, which asks a traced kernel who keeps its memory."""
    lines = [line for device in report["devices"] for line in _device_lines(shell, device)]
    if not lines:
        return "This kernel holds no GPU memory."
    lines = run_command("--mask-source", stdin="\n".join(lines)).stdout.split("\n")
    lines += _keeper_lines(devices)
    lines += _hidden_references(shell)
    if report["simulated"]:
        lines.append("The GPU is simulated.")
    return "\n".join(lines).rstrip()
