"""The steps of torchtune's table of savings: Llama 3.2 3B on two sequences of 4,096 tokens."""

import torch

from .meters import peak


def active_peak(frugal: bool = False, lora: bool = False) -> float:
    """`frugal` compiles, chunks the loss and checkpoints. `lora` also offloads activations."""
    # Importing torchtune starts CUDA, which has to wait until the job has forked.
    from torchtune import training
    from torchtune.models.llama3_2 import llama3_2_3b, lora_llama3_2_3b
    from torchtune.modules import TransformerSelfAttentionLayer
    from torchtune.modules.loss import CEWithChunkedOutputLoss
    from torchtune.modules.peft import get_adapter_params, set_trainable_params

    with torch.device("cuda"), training.set_default_dtype(torch.bfloat16):
        adapted = ["q_proj", "v_proj", "output_proj"]
        model = lora_llama3_2_3b(adapted, True, lora_rank=64) if lora else llama3_2_3b()
    if lora:
        set_trainable_params(model, get_adapter_params(model))
    chunked = CEWithChunkedOutputLoss()
    if frugal:
        model.set_num_output_chunks(chunked.num_output_chunks)
        training.compile_model(model, verbose=False)
        training.compile_loss(chunked, verbose=False)
        training.set_activation_checkpointing(model, {TransformerSelfAttentionLayer})
    offloading = training.get_act_offloading_ctx_manager(model, lora)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    tokens = torch.ones(2, 4096, dtype=torch.long).cuda()

    def loss() -> torch.Tensor:
        with offloading:
            logits = model(tokens)
        if frugal:
            return chunked(logits, tokens)
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())

    for _ in range(2):
        loss().backward()
        optimizer.step()
        optimizer.zero_grad()
    return peak("active")
