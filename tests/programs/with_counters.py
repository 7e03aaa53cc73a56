"""Runs a script unchanged, then prints PyTorch's own counters and OOM message as JSON."""

import json
import runpy
import sys

import torch

del sys.argv[0]
message = None
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except torch.cuda.OutOfMemoryError as error:
    message = str(error)
print(json.dumps({"stats": torch.cuda.memory_stats(), "message": message}))
sys.exit(message is not None)
