"""Training through libraries, and the features that only a recent PyTorch has."""

import tempfile

import torch
import torchvision
import transformers
from harness import MIB, main, size_of, train, workload
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel


@workload
def resnet():
    with torch.device("cuda"):
        model = torchvision.models.resnet18()
        images, labels = torch.randn(16, 3, 224, 224), torch.randint(1000, (16,))
    return train(model, lambda model: nn.functional.cross_entropy(model(images), labels))


@workload
def vision_operator():
    """torchvision brings its own copy of the runtime, under another name."""
    boxes = torch.tensor([[0.0, 0, 0, 4, 4]]).cuda()
    aligned = torchvision.ops.roi_align(torch.randn(1, 3, 8, 8).cuda(), boxes, 2)
    return {"shape": list(aligned.shape)}


@workload
def trainer():
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=2, n_embd=128, n_head=2))
    texts = [{"input_ids": tokens, "labels": tokens} for tokens in torch.randint(50_000, (16, 64))]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            max_steps=3,
            per_device_train_batch_size=4,
            bf16=True,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        output = transformers.Trainer(model, arguments, train_dataset=texts).train()
    return {
        "steps": output.global_step,
        "device": model.device.type,
        "weights": size_of(model.parameters()),
    }


@workload
def attention_kernels():
    query = torch.randn(2, 4, 512, 64, dtype=torch.bfloat16, device="cuda", requires_grad=True)
    kernels = []
    for backend in (
        SDPBackend.FLASH_ATTENTION,
        SDPBackend.EFFICIENT_ATTENTION,
        SDPBackend.CUDNN_ATTENTION,
    ):
        with sdpa_kernel(backend):
            output = nn.functional.scaled_dot_product_attention(query, query, query, is_causal=True)
            output.sum().backward()
        kernels.append(output.grad_fn.name())
    return {"kernels": kernels}


@workload
def memory_pool():
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        tensor = torch.empty(40 * MIB, dtype=torch.uint8, device="cuda")
    return {"segments": [segment["total_size"] for segment in pool.snapshot()], "size": len(tensor)}


@workload
def compiled():
    from torch._inductor import metrics

    model = nn.Sequential(nn.Linear(64, 64), nn.GELU()).cuda()
    inputs = torch.randn(32, 64, device="cuda")
    result = train(torch.compile(model), lambda model: model(inputs).sum())
    return result | {"kernels": metrics.generated_kernel_count}


if __name__ == "__main__":
    main()
