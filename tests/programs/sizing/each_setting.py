"""Runs a script once for each BATCH=SETTINGS, in a forked process, and prints how each ended."""

import contextlib
import gc
import io
import json
import os
import runpy
import sys

import torch
import torch._dynamo  # The first optimizer would import it in every process.

script, *cases = sys.argv[1:]
main = runpy.run_path(script)["main"]
gc.freeze()  # It spares each child a collection at its exit.

for case in cases:
    if os.fork():
        os.wait()
        continue
    batch_size, os.environ["PYTORCH_CUDA_ALLOC_CONF"] = case.split("=")
    sys.argv = [script, "--batch-size", batch_size]
    fits = False
    with contextlib.suppress(torch.OutOfMemoryError), contextlib.redirect_stdout(io.StringIO()):
        main()
        fits = True
    allocations = torch.cuda.memory_stats()["allocation.all.allocated"]
    print(json.dumps({"pid": os.getpid(), "fits": fits, "allocations": allocations}), flush=True)
    sys.exit(0 if fits else 1)
