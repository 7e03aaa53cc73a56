import torch
from parts import BYTES, GIB

graphs = []
for _ in range(3):
    graphs.append(torch.cuda.CUDAGraph())
    with torch.cuda.graph(graphs[-1]):
        scratch = torch.zeros(2 * GIB, **BYTES)  # mark: captured
        del scratch
wanted = torch.empty(3 * GIB, **BYTES)
