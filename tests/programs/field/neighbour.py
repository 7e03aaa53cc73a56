import os

import torch
from parts import BYTES, GIB

ready, done = os.pipe(), os.pipe()
if os.fork() == 0:
    os.close(done[1])
    held = torch.empty(5 * GIB, **BYTES)
    os.write(ready[1], b"!")
    os.read(done[0], 1)
    os._exit(0)
os.close(ready[1])
os.read(ready[0], 1)
try:
    torch.empty(4 * GIB, **BYTES)  # mark: request
finally:
    os.close(done[1])
    os.wait()
