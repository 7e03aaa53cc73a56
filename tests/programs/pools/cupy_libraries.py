"""CuPy's kernels and libraries, with its pool's own peak."""

import json

import cupy

pool = cupy.get_default_memory_pool()
matrix = cupy.random.rand(2048, 2048, dtype=cupy.float32)
with cupy.cuda.Stream(non_blocking=True):
    results = [
        (matrix @ matrix).sum(axis=0),
        cupy.sort(matrix[0]),
        cupy.fft.rfft2(matrix),
        cupy.linalg.solve(matrix, matrix[0]),
    ]
kernel = cupy.RawKernel(
    '__device__ float table[16 << 20]; extern "C" __global__ void put() { table[0] = 1; }', "put"
)
before = cupy.cuda.runtime.memGetInfo()[0]
kernel((1,), (32,), ())
table = before - cupy.cuda.runtime.memGetInfo()[0]
shapes = [result.shape for result in results]
print(json.dumps({"shapes": shapes, "reserved": pool.total_bytes(), "table": table}))
