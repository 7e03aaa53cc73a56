"""A message of each format, with made-up figures: its text, cause and needed bytes."""

from support import GIB, MIB

FRAGMENTED = (
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.25 GiB. GPU 3 has a total "
    "capacity of 31.75 GiB of which 512.00 MiB is free. Process 4242 has 300.00 MiB memory in use. "
    "Including non-PyTorch memory, this process has 30.95 GiB memory in use. Of the allocated "
    "memory 22.50 GiB is allocated by PyTorch, and 8.00 GiB is reserved by PyTorch but unallocated."
)
ASYNC = """\
torch.OutOfMemoryError: Allocation on device 1 would exceed allowed memory. (out of memory)
Currently allocated     : 7.25 GiB
Requested               : 768.00 MiB
Device limit            : 7.75 GiB
Free (according to CUDA): 9.00 MiB
PyTorch limit (set by user-supplied memory fraction)
                        : 17179869184.00 GiB"""
BFC_WARNING = (
    "2031-05-06 07:08:09.123456: W external/xla/tsl/framework/bfc_allocator.cc:497] Allocator "
    "(GPU_0_bfc) ran out of memory trying to allocate 256.00MiB (rounded to 268435456)"
    "requested by op\n"
)
SHAPE = (
    "ResourceExhaustedError: OOM when allocating tensor with shape[32,1024,4096] and type half on "
    "/job:localhost/replica:0/task:0/device:GPU:0 by allocator GPU_0_bfc"
)
JAX = "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 268435456 bytes."
SUMMARY = """\
|                  PyTorch CUDA memory summary, device ID 1                 |
|            CUDA OOMs: 2            |        cudaMalloc retries: 3         |
|        Metric         | Cur Usage  | Peak Usage | Tot Alloc  | Tot Freed  |
| Allocated memory      |   2000 MiB |   8192 MiB |    900 GiB |    898 GiB |
| GPU reserved memory   |   9000 MiB |   9100 MiB |   9100 MiB | 102400 KiB |
| Non-releasable memory | 524288 KiB |    700 MiB |  40000 MiB |  39488 MiB |
"""


def bfc_totals(in_use):
    return (
        "Bin (256): Total Chunks: 9, Chunks in use: 7. 2.2KiB allocated for chunks.\n"
        f"Stats:\nLimit:   8000000000\nInUse:   {in_use}\nMaxInUse:   7999000000\nNumAllocs:  12\n"
    )


def old_pytorch(needed, figures):
    return f"RuntimeError: CUDA out of memory. Tried to allocate {needed} (GPU 0; {figures})"


MESSAGES = {
    "fragmented": (FRAGMENTED, "fragmentation", 1280 * MIB),
    "misspelt": (FRAGMENTED.replace("capacity", "capacty"), "fragmentation", 1280 * MIB),
    "too large": (FRAGMENTED.replace("1.25 GiB", "64.00 GiB"), "impossible", 64 * GIB),
    "full": (FRAGMENTED.replace("1.25 GiB", "9.00 GiB"), "capacity", 9 * GIB),
    "cut off": (FRAGMENTED[: FRAGMENTED.index(" has a total")], "unknown", 1280 * MIB),
    "neighbour": (
        "CUDA out of memory. Tried to allocate 2.00 MiB. GPU 0 has a total capacity of 16.00 GiB "
        "of which 1.00 MiB is free. Process 11 has 3.00 GiB memory in use. Process 12 has "
        "12.99 GiB memory in use. Of the allocated memory 2.50 GiB is allocated by PyTorch, and "
        "9.00 MiB is reserved by PyTorch but unallocated.",
        "other_process",
        2 * MIB,
    ),
    "unnamed neighbour": (
        old_pytorch(
            "20.00 MiB",
            "24.00 GiB total capacity; 1.00 GiB already allocated; 3.00 MiB free; "
            "1.10 GiB reserved in total by PyTorch",
        ),
        "other_process",
        20 * MIB,
    ),
    "cached": (
        old_pytorch(
            "512.00 MiB",
            "8.00 GiB total capacity; 5.00 GiB already allocated; 0 bytes free; 2.50 GiB cached",
        ),
        "fragmentation",
        512 * MIB,
    ),
    "fraction": (
        old_pytorch(
            "1.00 GiB",
            "8.00 GiB total capacity; 3.50 GiB already allocated; 4.00 GiB free; 4.00 GiB allowed; "
            "3.50 GiB reserved in total by PyTorch",
        ),
        "limit",
        GIB,
    ),
    "garbage": ("CUDA out of memory. Tried to allocate more than 1EB memory.", "impossible", None),
    "rejected": (
        "CUDA out of memory. Allocation was preemptively rejected because it would exceed "
        "per_process_memory_fraction limit. Requested size: 1000.00 MiB",
        "limit",
        1000 * MIB,
    ),
    "async": (ASYNC, "capacity", 768 * MIB),
    "bfc fragmented": (BFC_WARNING + bfc_totals(5_000_000_000), "fragmentation", 256 * MIB),
    "bfc full": (BFC_WARNING + bfc_totals(7_900_000_000) + SHAPE, "capacity", 256 * MIB),
    "bfc with units": (
        "Failed to allocate device memory of 3.00GiB: CUDA_ERROR_OUT_OF_MEMORY: out of memory\n"
        * 30
        + "step done\n" * 100
        + BFC_WARNING
        + "Stats:\nLimit:   7.50GiB\nInUse:   900.00MiB\nMaxInUse:   7.40GiB\n",
        "fragmentation",
        256 * MIB,
    ),
    "bfc without its start": (bfc_totals(7_900_000_000) + SHAPE, "capacity", 256 * MIB),
    "shape": (SHAPE, "unknown", 256 * MIB),
    "shape on the host": (SHAPE.replace("GPU:0 by", "CPU:0 by"), "host_memory", 256 * MIB),
    "jax": (JAX, "unknown", 256 * MIB),
    "jax with bfc": (BFC_WARNING + JAX, "unknown", 256 * MIB),
    "cupy": (
        "OutOfMemoryError: Out of memory allocating 1,048,576 bytes (allocated so far: "
        "2,000,000,000 bytes, limit set to: 2,000,000,512 bytes).",
        "limit",
        MIB,
    ),
    "rmm": (
        "MemoryError: std::bad_alloc: out_of_memory: RMM failure at: pool.hpp:2: Maximum pool size "
        "exceeded (failed to allocate 1.000000 GiB): std::bad_alloc: out_of_memory: CUDA error "
        "at: resource.hpp:1: cudaErrorMemoryAllocation out of memory",
        "unknown",
        GIB,
    ),
    "llama.cpp": (
        "alloc_buffer: allocating 4096.00 MiB on device 1: cudaMalloc failed: out of memory",
        "unknown",
        4 * GIB,
    ),
    "darknet": ("CUDA Error: out of memory\nTry to set subdivisions=64", "unknown", None),
    "nccl": ("NCCL WARN Failed to CUDA calloc 2097152 bytes", "unknown", 2 * MIB),
    "cudnn": ("RuntimeError: cuDNN error: CUDNN_STATUS_ALLOC_FAILED", "unknown", None),
    "host": (
        "DefaultCPUAllocator: not enough memory: you tried to allocate 3221225472 bytes.",
        "host_memory",
        3 * GIB,
    ),
    "summary": (SUMMARY, "unknown", None),
    "vllm cache": (
        "ValueError: To serve at least one request with the model's max seq len (65536), 8.00"
        " GiB KV cache is needed, which is larger than the available KV cache memory (2.00 "
        "GiB).",
        "limit",
        8 * GIB,
    ),
    "vllm tokens": (
        "ValueError: The model's max seq len (8192) is larger than the maximum number of "
        "tokens that can be stored in KV cache (5000).",
        "limit",
        None,
    ),
    "vllm no cache": ("ValueError: No available memory for the cache blocks.", "limit", None),
    "vllm start": (
        "ValueError: Free memory on device (12.0/24.0 GiB) on startup is less than desired "
        "GPU memory utilization (0.75, 18.0 GiB).",
        "other_process",
        18 * GIB,
    ),
    "vllm start alone": (
        "Free memory on device cuda:0 (23.5/24.0 GiB) on startup is less than desired GPU "
        "memory utilization (1.0, 24.0 GiB).",
        "limit",
        24 * GIB,
    ),
    "vllm warm-up": (
        "CUDA out of memory occurred when warming up sampler with 64 dummy requests.",
        "unknown",
        None,
    ),
    "sglang share": (
        "RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.",
        "limit",
        None,
    ),
    "sglang cache": ("Prefill out of memory. Try to lower your batch size.", "limit", None),
    "sglang cards": ("ValueError: The memory capacity is unbalanced.", "other_process", None),
    "flashinfer": (
        "Buffer overflow when allocating memory for tmp_v with size 536870912 and alignment "
        "16, but only 9 bytes available",
        "limit",
        512 * MIB,
    ),
    "triton": (
        "OutOfResources: out of resource: shared memory, Required: 262144, Hardware limit: 65536.",
        "shared_memory",
        MIB // 4,
    ),
    "ggml pool": (
        "CUDA error: out of memory\n  current device: 1, in function alloc at ggml-cuda.cu:1",
        "unknown",
        None,
    ),
    "ggml host": (
        "ggml_backend_cpu_buffer_type_alloc_buffer: failed to allocate buffer of size 1073741824",
        "host_memory",
        GIB,
    ),
    "ggml pinned": (
        "failed to allocate 1024,00 MiB of pinned memory: out of memory",
        "host_memory",
        GIB,
    ),
    "ollama ram": (
        "Error: model requires more system memory (20.5 GiB) than is available (9.0 GiB)",
        "host_memory",
        20.5 * GIB,
    ),
    "onnx runtime": (
        "Failed to allocate memory for requested buffer of size 1048576",
        "unknown",
        MIB,
    ),
    "onnx runtime garbage": (
        "Failed to allocate memory for requested buffer of size 1099511627776",
        "impossible",
        1024 * GIB,
    ),
    "onnx runtime limit": (
        "Available memory of 512 is smaller than requested bytes of 2097152",
        "limit",
        2 * MIB,
    ),
    "tensorrt": (
        "[E] Error Code 1: Cuda Runtime (out of memory)\n[W] Requested amount of GPU memory "
        "(1073741824 bytes) could not be allocated.",
        "unknown",
        GIB,
    ),
    "xgboost": (
        "Memory allocation error on worker 0: std::bad_alloc: cudaErrorMemoryAllocation: out "
        "of memory\n- Free memory: 1.5GB\n- Requested memory: 4GB",
        "unknown",
        4 * GIB,
    ),
    "faiss": (
        "StandardGpuResources: alloc fail type FlatData dev 1 space Device stream 0x7f size "
        "3221225472 bytes (cudaMalloc error out of memory [2])",
        "unknown",
        3 * GIB,
    ),
    "paddle": (
        "Out of memory error on GPU 0. Cannot allocate 64.000000MB memory on GPU 0, "
        "7.500000GB memory has been allocated and available memory is only 2.000000MB.",
        "unknown",
        64 * MIB,
    ),
    "page file": ("OSError: [WinError 1455] The paging file is too small", "host_memory", None),
}
