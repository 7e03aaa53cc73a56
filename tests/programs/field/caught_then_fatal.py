import contextlib

import torch
from parts import BYTES, GIB

held = torch.empty(5 * GIB, **BYTES)
for _ in range(5):
    with contextlib.suppress(torch.cuda.OutOfMemoryError):
        torch.empty(4 * GIB, **BYTES)  # mark: caught
torch.empty(3 * GIB, **BYTES)  # mark: fatal
