import gc

import torch
from parts import BYTES, MIB

gc.set_threshold(10**6)  # The collector is rare in a real job; here it runs every eighth step.
for step in range(1, 41):
    batch = torch.empty(64 * MIB, **BYTES)
    record = {"features": batch + 1}  # mark: cycle
    record["self"] = record
    if step % 8 == 0:
        gc.collect()
