import torch
from parts import BYTES, GIB, MIB

scratch = torch.empty(6 * GIB, **BYTES)
del scratch
survivor = torch.empty(2 * MIB, **BYTES)  # mark: survivor
wanted = torch.empty(6 * GIB, **BYTES)  # mark: request
