"""The process that the registered kernel runs under the tracer: ipykernel, with %vramtrace."""

from __future__ import annotations

import os
import threading
import time
from pathlib import Path

from ipykernel.compiler import get_tmp_directory
from ipykernel.kernelapp import IPKernelApp


def _name_cell(raw_code: str, code: str, number: int) -> str:
    """A trace keeps only file names, so they say which cell it was. Numba needs the folder."""
    return os.path.join(get_tmp_directory(), f"In[{number}]")


def _end_with(server: Path) -> None:
    """ipykernel notices only the end of its parent, which here is `vramtrace run`."""
    while server.exists():
        time.sleep(1)
    os._exit(1)


def main() -> None:
    server = Path("/proc", os.environ.get("JPY_PARENT_PID", "none"))
    if server.exists():
        threading.Thread(target=_end_with, args=[server], daemon=True).start()
    app = IPKernelApp.instance()
    app.initialize()
    app.shell.compile.get_code_name = _name_cell
    app.shell.extension_manager.load_extension("vramtrace")
    app.start()


if __name__ == "__main__":
    main()
