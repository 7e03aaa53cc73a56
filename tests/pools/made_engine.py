"""A trace with the frames and facts that llama.cpp leaves, for tests that cannot install it."""

from support import GIB, MIB
from support.made_trace import Kind, MadeTrace

CAPACITY = 8 * GIB
WEIGHTS = 5 * GIB
TOKEN_BYTES = 128 << 10
OUT_OF_MEMORY = 2


def served(tokens, requests=2):
    trace = MadeTrace(CAPACITY, pool=(7, 0), name="ggml")
    trace.define(Kind.PROPERTY, "kv_cache_tokens", str(tokens))
    trace.define(Kind.PROPERTY, "kv_cache_type", "f16")
    # Where llama.cpp is a system's library, one call of the program's is the site of everything.
    start = trace.native("/job/serve", "main")
    buffers = {
        "llama_model::load_tensors(llama_model_loader&)": WEIGHTS,
        "llama_kv_cache::llama_kv_cache(llama_model const&)": tokens * TOKEN_BYTES,
        "ggml_gallocr_reserve_n": 300 * MIB,
    }
    free = CAPACITY
    for number, (function, size) in enumerate(buffers.items(), 1):
        context = trace.native("/usr/lib/libllama.so", "llama_context::llama_context()", start)
        stack = trace.native("/usr/lib/libllama.so", function, context)
        trace.event(Kind.SAMPLE, 1, CAPACITY, free)
        if size > free:
            trace.event(Kind.DRIVER_FAILURE, 1, stack, 0, size, OUT_OF_MEMORY)
            return trace
        trace.event(Kind.DRIVER_ALLOC, number, 1, stack, 0, size, number << 40)
        free -= size
    for number, phase in enumerate(requests * ["prefill", "prefill", *3 * ["decoding"]], 1):
        trace.event(Kind.RANGE_BEGIN, number, trace.string(phase))
        trace.event(Kind.LAUNCHES, 10)
        trace.event(Kind.RANGE_END, number)
    return trace
