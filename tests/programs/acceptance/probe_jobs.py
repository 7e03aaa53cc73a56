"""Whole jobs of the kinds whose memory use people publish, on random weights and data."""

import gc
from functools import partial

import torch
import torch.distributed as dist
from torch.nn import functional

from probe import serve

GIB = 1 << 30

# A class of transformers', width, feed-forward width, layers, heads, key heads, vocabulary, tying.
LANGUAGE_MODELS = {
    "Qwen2.5 0.5B": ("Qwen2Config", 896, 4864, 24, 14, 2, 151936, True),
    "Qwen2.5 7B": ("Qwen2Config", 3584, 18944, 28, 28, 4, 152064, False),
    "Llama 3.2 3B": ("LlamaConfig", 3072, 8192, 28, 24, 8, 128256, True),
    "Llama 3.1 8B": ("LlamaConfig", 4096, 14336, 32, 32, 8, 128256, False),
}


def train(model, loss_of, optimizer="AdamW", **options):
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = getattr(torch.optim, optimizer)(trained, lr=1e-5, **options)
    model.train()
    for _ in range(3):
        loss_of().backward()
        optimizer.step()
        optimizer.zero_grad()


def classifier(name):
    import torchvision

    with torch.device("cuda"):
        return torchvision.models.get_model(name)


def classify(name, batch, side, optimizer, is_tuned=False):
    torch.backends.cudnn.benchmark = is_tuned
    layout = torch.channels_last if is_tuned else torch.contiguous_format
    model = classifier(name).to(memory_format=layout)
    images = torch.randn(batch, 3, side, side, device="cuda").contiguous(memory_format=layout)
    labels = torch.zeros(batch, dtype=torch.long, device="cuda")

    @torch.autocast("cuda", torch.float16, enabled=is_tuned)
    def loss():
        return functional.cross_entropy(model(images), labels)

    train(model, loss, optimizer)


def largest_batch(name, side, limit):
    torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.mem_get_info()[1])
    model = classifier(name).eval()
    for batch in (1024, 768, 512, 384, 256, 192, 128, 96, 64):
        try:
            with torch.inference_mode(), torch.autocast("cuda"):
                model(torch.zeros(batch, 3, side, side, device="cuda"))
            return {"batch": batch}
        except torch.cuda.OutOfMemoryError:
            pass
        torch.cuda.empty_cache()
    return {"batch": 0}


def from_configuration(configuration, device="cuda", dtype=torch.bfloat16):
    import transformers

    with torch.device(device):
        model = transformers.AutoModelForCausalLM.from_config(configuration, dtype=dtype)
    # Making weights leaves more in the cache than loading them would.
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return model


def language_model(name, **place):
    import transformers

    kind, *values = LANGUAGE_MODELS[name]
    keys = """hidden_size intermediate_size num_hidden_layers num_attention_heads
        num_key_value_heads vocab_size tie_word_embeddings"""
    settings = dict(zip(keys.split(), values))
    return from_configuration(getattr(transformers, kind)(**settings), **place)


def learn_text(model, batch, length, **options):
    tokens = torch.randint(1000, (batch, length), device="cuda")
    # Without a mask, transformers reads values back to look for packed sequences.
    inputs = {"input_ids": tokens, "attention_mask": torch.ones(batch, length).long().cuda()}
    train(model, lambda: model(**inputs, labels=tokens, use_cache=False).loss, **options)


def gpt2():
    import transformers

    configuration = transformers.GPT2Config(tie_word_embeddings=False)
    learn_text(from_configuration(configuration), 8, 1024, fused=True)


class Adapted(torch.nn.Module):
    """A frozen linear layer with a low-rank update, as in LoRA."""

    def __init__(self, layer, rank):
        super().__init__()
        linear = partial(torch.nn.Linear, bias=False, device="cuda", dtype=layer.weight.dtype)
        self.layer = layer
        self.down, self.up = linear(layer.in_features, rank), linear(rank, layer.out_features)

    def forward(self, inputs):
        return self.layer(inputs) + self.up(self.down(inputs))


def fine_tune(name, rank=None):
    model = language_model(name).requires_grad_(not rank)
    for layer in model.model.layers if rank else []:
        attention = layer.self_attn
        attention.q_proj = Adapted(attention.q_proj, rank)
        attention.v_proj = Adapted(attention.v_proj, rank)
    learn_text(model, 4, 768)


@torch.no_grad()
def generate(name, length):
    model, cache = language_model(name).eval(), None
    tokens = torch.randint(1000, (1, length), device="cuda")
    for _ in range(3):
        output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = output.logits.argmax(-1), output.past_key_values


def one_shard(name, ranks):
    """PyTorch's fake backend stands in for the other ranks."""
    from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
    from torch.testing._internal.distributed.fake_pg import FakeStore

    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=ranks)
    try:
        model = language_model(name, device="meta", dtype=torch.float32)
        model.gradient_checkpointing_enable()
        mesh = dist.device_mesh.init_device_mesh("cuda", (ranks,))
        for part in (*model.model.layers, model):
            fully_shard(part, mesh=mesh, mp_policy=MixedPrecisionPolicy(torch.bfloat16))
        learn_text(model.to_empty(device="cuda"), 1, 2048)
    finally:
        dist.destroy_process_group()


def output_layer(tokens, width, vocabulary):
    place = {"device": "cuda", "dtype": torch.bfloat16}
    layer = torch.nn.Linear(width, vocabulary, bias=False, **place)
    states = torch.randn(tokens, width, requires_grad=True, **place)
    labels = torch.randint(vocabulary, (tokens,), device="cuda")
    functional.cross_entropy(layer(states), labels).backward()


def experts():
    import transformers

    configuration = transformers.Qwen3MoeConfig(num_hidden_layers=1, vocab_size=32000)
    learn_text(from_configuration(configuration), 2, 2048)


def tidy():
    torch.cuda.synchronize()
    gc.collect()
    torch._C._cuda_clearCublasWorkspaces()
    torch.backends.cudnn.benchmark = False
    torch.cuda.set_per_process_memory_fraction(1.0)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    torch.manual_seed(0)


def peaks(job, *arguments):
    left_over = torch.cuda.memory_allocated()
    try:
        figures = job(*arguments) or {}
        torch.cuda.synchronize()
    except torch.cuda.OutOfMemoryError:
        return {"fits": 0}
    return figures | {
        "fits": 1,
        "allocated_bytes": torch.cuda.max_memory_allocated() - left_over,
        "reserved_bytes": torch.cuda.max_memory_reserved() - left_over,
    }


JOBS = {
    "output layer": (output_layer, 4096, 4096, 128256),
    "ConvNeXt-T, SGD": (classify, "convnext_tiny", 200, 86, "SGD"),
    "ConvNeXt-B, AdamW": (classify, "convnext_base", 200, 86, "AdamW"),
    "MnasNet, Adam": (classify, "mnasnet1_0", 200, 86, "Adam"),
    "GPT-2, fused AdamW": (gpt2,),
    "Qwen2.5 0.5B, generating": (generate, "Qwen2.5 0.5B", 6144),
    "Qwen2.5 7B, generating": (generate, "Qwen2.5 7B", 30720),
    "Llama 3.2 3B, AdamW": (fine_tune, "Llama 3.2 3B"),
    "Llama 3.2 3B, LoRA": (fine_tune, "Llama 3.2 3B", 32),
    "Qwen3 experts, one layer": (experts,),
    "ConvNeXt-T, largest batch in 4 GiB": (largest_batch, "convnext_tiny", 224, 4 * GIB),
    "ResNet-50, autotuned": (classify, "resnet50", 32, 224, "SGD", True),
    "Llama 3.1 8B, one of 128 shards": (one_shard, "Llama 3.1 8B", 128),
}

serve({name: partial(peaks, *job) for name, job in JOBS.items()}, tidy)
