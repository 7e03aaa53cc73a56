import torch
from parts import BYTES, MIB

side = torch.cuda.Stream()
with torch.cuda.stream(side):
    torch.cuda._sleep(4_000_000_000)  # The side stream lags by seconds.
for _ in range(6):
    chunk = torch.empty(256 * MIB, **BYTES)  # mark: chunk
    chunk.record_stream(side)
    del chunk
