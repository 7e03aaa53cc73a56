"""sized.py generate|lora BATCH: jobs whose memory peaks long after their first passes."""

import sys
import tempfile

import torch
import transformers

kind, batch = sys.argv[1], int(sys.argv[2])
sizes = {"vocab_size": 32000, "hidden_size": 2048, "intermediate_size": 2048}
config = transformers.LlamaConfig(**sizes, num_hidden_layers=2, num_attention_heads=16)
with torch.device("cuda"):
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)

if kind == "generate":
    prompts = torch.randint(5, 1000, (batch, 16)).cuda()
    model.generate(prompts, attention_mask=torch.ones_like(prompts), max_new_tokens=300)
else:
    import peft

    adapters = peft.LoraConfig(r=512, target_modules="all-linear", task_type="CAUSAL_LM")
    model = peft.get_peft_model(model, adapters)
    tokens = torch.randint(5, 1000, (256,))
    options = {"gradient_accumulation_steps": 8, "gradient_checkpointing": True, "max_steps": 5}
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder, per_device_train_batch_size=batch, save_strategy="no", **options
        )
        data = [{"input_ids": tokens, "labels": tokens}] * 4096
        transformers.Trainer(model, arguments, train_dataset=data).train()
