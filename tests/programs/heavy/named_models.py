"""Trains as the first argument says, and prints the true sizes of what is on this rank."""

import json
import os
import sys
import tempfile

import torch
from torch import nn
from transformers import AutoModelForCausalLM, LlamaConfig

CONFIG = LlamaConfig(
    vocab_size=8000,
    hidden_size=1024,
    intermediate_size=3584,
    num_hidden_layers=8,
    num_attention_heads=8,
)


def size_of(tensors):
    return sum(tensor.nbytes for tensor in tensors)


def llama(dtype=torch.bfloat16):
    with torch.device("cuda"):
        return AutoModelForCausalLM.from_config(CONFIG, dtype=dtype)


def tokens():
    return torch.randint(5, 1000, (2, 512)).cuda()


def lora_under_a_trainer():
    from peft import LoraConfig, get_peft_model
    from transformers import Trainer, TrainingArguments

    model = get_peft_model(
        llama(), LoraConfig(r=16, target_modules="all-linear", task_type="CAUSAL_LM")
    )
    row = torch.randint(5, 1000, (1024,))
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            per_device_train_batch_size=2,
            bf16=True,
            max_steps=2,
            report_to=[],
            save_strategy="no",
        )
        Trainer(model, settings, train_dataset=[{"input_ids": row, "labels": row}] * 8).train()
    return {"weights": size_of(model.parameters())}


def qlora():
    from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training
    from transformers import BitsAndBytesConfig

    four_bits = BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_use_double_quant=True, bnb_4bit_compute_dtype=torch.bfloat16
    )
    model = AutoModelForCausalLM.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        device_map="auto",
        use_kernels=False,
        quantization_config=four_bits,
    )
    model = get_peft_model(
        prepare_model_for_kbit_training(model), LoraConfig(r=16, target_modules="all-linear")
    )
    ids = tokens()
    model.train()(input_ids=ids, labels=ids).loss.backward()
    scales = [p.quant_state.absmax for p in model.parameters() if hasattr(p, "quant_state")]
    return {
        "weights": size_of([*model.parameters(), *scales]),
        "parameters": size_of(model.parameters()),
    }


def join_job():
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    torch.distributed.init_process_group("nccl")


def fsdp2():
    from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

    join_job()
    model = llama(torch.float32)
    for module in (*model.model.layers, model):
        fully_shard(module, mp_policy=MixedPrecisionPolicy(param_dtype=torch.bfloat16))
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        optimizer.zero_grad()
        ids = tokens()[:1, :64]
        model(input_ids=ids, labels=ids).loss.backward()
        optimizer.step()
    shards = size_of(parameter.to_local() for parameter in model.parameters())
    return {"weights": shards, "gradients": shards, "optimizer_state": 2 * shards}


def zero3():
    import deepspeed

    join_job()
    with torch.device("cuda"):
        model = nn.Sequential(
            *[nn.TransformerEncoderLayer(1024, 8, 4096, batch_first=True) for _ in range(4)]
        )
    share = (
        sum(parameter.numel() for parameter in model.parameters())
        // torch.distributed.get_world_size()
    )
    config = {
        "train_micro_batch_size_per_gpu": 2,
        "bf16": {"enabled": True},
        "zero_optimization": {"stage": 3},
    }
    engine, *_ = deepspeed.initialize(
        model=model, optimizer=torch.optim.AdamW(model.parameters()), config=config
    )
    x = torch.randn(2, 512, 1024, device="cuda", dtype=torch.bfloat16)
    for _ in range(3):
        engine.backward(engine(x).float().mean())
        engine.step()
    return {"weights": (2 + 4) * share, "gradients": 2 * share, "optimizer_state": 8 * share}


def compiled():
    model = llama()
    for layer in model.model.layers:
        layer.mlp.compile(backend="aot_eager")
    ids = tokens()
    model(input_ids=ids, labels=ids).loss.backward()
    return {"weights": size_of(model.parameters())}


def lightning_hooks():
    import lightning
    import torchmetrics
    import torchvision

    class Classifier(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = torchvision.models.resnet18()
            self.metric = torchmetrics.SpearmanCorrCoef(num_outputs=1000)
            self.early, self.late = [], []
            self.net.layer1[0].conv1.register_forward_hook(
                lambda m, i, o: self.early.append(o.detach())
            )
            self.net.layer2[1].conv2.register_forward_hook(
                lambda m, i, o: self.late.append(o.detach())
            )

        def training_step(self, batch, index):
            logits = self.net(batch[0])
            self.metric.update(logits.detach(), torch.zeros_like(logits))
            return nn.functional.cross_entropy(logits, batch[1])

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    data = [(torch.zeros(64, 3, 224, 224), torch.zeros(64, dtype=torch.int64))] * 12
    trainer = lightning.Trainer(
        max_epochs=1, logger=False, enable_checkpointing=False, enable_progress_bar=False
    )
    trainer.fit(Classifier(), torch.utils.data.DataLoader(data, batch_size=None))
    return {}


sizes = globals()[sys.argv[1]]()
if torch.distributed.is_initialized():
    torch.distributed.destroy_process_group()
if os.environ.get("RANK", "0") == "0":
    print(json.dumps(sizes))
