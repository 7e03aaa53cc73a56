"""Models of transformers, built from their published sizes, in bfloat16."""

from typing import Any

import peft
import torch
from transformers import AutoConfig, AutoModelForCausalLM, LlamaForCausalLM, Qwen2ForCausalLM

from .meters import peak

# Named here so that they are imported once, before the jobs fork.
FAMILIES = {"qwen2": Qwen2ForCausalLM, "llama": LlamaForCausalLM}
FIELDS = (
    "num_hidden_layers hidden_size intermediate_size num_attention_heads num_key_value_heads "
    "vocab_size tie_word_embeddings"
)
MODELS = {
    "Qwen2.5-0.5B": ("qwen2", 24, 896, 4864, 14, 2, 151936, True),
    "Qwen2.5-7B": ("qwen2", 28, 3584, 18944, 28, 4, 152064, False),
    "Qwen2.5-32B": ("qwen2", 64, 5120, 27648, 40, 8, 152064, False),
    "Llama-3.2-3B": ("llama", 28, 3072, 8192, 24, 8, 128256, True),
}


def load(name: str) -> Any:
    """Only the weights reach the card, as with from_pretrained."""
    family, *sizes = MODELS[name]
    config = AutoConfig.for_model(family, **dict(zip(FIELDS.split(), sizes, strict=True)))
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return model


def prompt(name: str, length: int) -> float:
    """Generation's allocated peak, which for a long prompt is in its first pass."""
    model = load(name)
    with torch.no_grad():
        model(torch.ones(1, length, dtype=torch.long).cuda(), use_cache=True, logits_to_keep=1)
    return peak("allocated")


def fine_tune(name: str, batch: int, length: int, lora_rank: int = 0) -> float:
    model = load(name).train()
    if lora_rank:
        model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", r=lora_rank))
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.ones(batch, length, dtype=torch.long).cuda()
    for _ in range(3):
        optimizer.zero_grad()
        outputs = model(input_ids=tokens, labels=tokens)
        outputs.loss.backward()
        optimizer.step()
    return peak("reserved")
