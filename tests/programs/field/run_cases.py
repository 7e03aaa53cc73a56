"""Runs each named script in a process of its own, one after the other, importing PyTorch once.

The last line of output gives each script's pid, exit status and `RESULT`.
"""

import gc
import json
import os
import runpy
import sys
from pathlib import Path

import torch
import torch._dynamo  # noqa: F401  (The first optimizer would import it in every process.)

gc.freeze()  # Or each process would walk all of PyTorch's objects as it exits.
outcomes = {}
for script in map(Path, sys.argv[1:]):
    result_file = Path(f"{script.stem}.json")
    pid = os.fork()
    if pid == 0:
        result = runpy.run_path(str(script), run_name="__main__").get("RESULT")
        result_file.write_text(json.dumps(result))
        sys.exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    result = json.loads(result_file.read_text()) if result_file.exists() else None
    outcomes[script.stem] = {"pid": pid, "status": status, "result": result}
print(json.dumps(outcomes))
