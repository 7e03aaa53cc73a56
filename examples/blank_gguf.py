"""Writes a model for llama.cpp with the layers of a 1B Llama, whose weights are all zero.

The weights are a hole in the file, so it takes almost no room on the disk.
"""

import os
import sys

import gguf
import numpy as np

LAYERS, WIDTH, HIDDEN, HEADS, KV_HEADS = 16, 2048, 8192, 32, 8
KV_WIDTH = WIDTH // HEADS * KV_HEADS
TOKENS = [b"<unk>", b"<s>", b"</s>", *(b"<0x%02X>" % byte for byte in range(256))]

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(131072)
writer.add_block_count(LAYERS)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(HEADS)
writer.add_head_count_kv(KV_HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(TOKENS)
writer.add_token_scores([0.0] * len(TOKENS))
writer.add_token_types([2, 3, 3] + [6] * 256)

shapes: dict[str, tuple[int, ...]] = {
    "token_embd": (len(TOKENS), WIDTH),
    "output_norm": (WIDTH,),
    "output": (len(TOKENS), WIDTH),
}
for layer in range(LAYERS):
    for name, shape in {
        "attn_norm": (WIDTH,),
        "attn_q": (WIDTH, WIDTH),
        "attn_k": (KV_WIDTH, WIDTH),
        "attn_v": (KV_WIDTH, WIDTH),
        "attn_output": (WIDTH, WIDTH),
        "ffn_norm": (WIDTH,),
        "ffn_gate": (HIDDEN, WIDTH),
        "ffn_up": (HIDDEN, WIDTH),
        "ffn_down": (WIDTH, HIDDEN),
    }.items():
        shapes[f"blk.{layer}.{name}"] = shape

total = 0
for name, shape in shapes.items():
    kind = gguf.GGMLQuantizationType.Q8_0 if len(shape) == 2 else gguf.GGMLQuantizationType.F32
    size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
    writer.add_tensor_info(f"{name}.weight", shape, np.dtype(np.float32), size, kind)
    total += size + writer.data_alignment

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_ti_data_to_file()
writer.close()
os.truncate(sys.argv[1], os.path.getsize(sys.argv[1]) + total)
