"""Ways to generate text with transformers, each in a process of its own. Prints their pids."""

import gc
import json
import os

import torch
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

CONFIG = LlamaConfig(
    vocab_size=512,
    hidden_size=512,
    intermediate_size=512,
    num_hidden_layers=3,
    num_attention_heads=8,
    num_key_value_heads=4,
    max_position_embeddings=1 << 20,
    bos_token_id=1,
    eos_token_id=None,
    pad_token_id=0,
)


def prompts(count=2, length=300):
    return torch.full((count, length), 5).cuda()


def generate(model, ids, tokens=6, **options):
    mask = torch.ones_like(ids)
    return model.generate(ids, attention_mask=mask, max_new_tokens=tokens, **options)


def one_long_answer(model):
    generate(model, prompts(), 24)


def many_requests(model):
    for length in 200, 250, 300, 350, 400, 450:
        generate(model, prompts(length=length))


def static_cache(model):
    generate(model, prompts(), cache_implementation="static", disable_compile=True)


def inside_a_pipeline(model):
    def forward():
        generate(model, prompts())

    forward()


def kept_outputs(model):
    answers = []
    for _ in range(8):
        answers.append(generate(model, prompts(), 3, return_dict_in_generate=True))


def endless_chat(model):
    cache, ids = DynamicCache(), prompts(1, 1)
    for _ in range(8):
        ids = generate(model, torch.cat([ids, prompts(1)], 1), 3, past_key_values=cache)


@torch.no_grad()
def own_loop(model):
    ids, cache, logits = prompts(), DynamicCache(), []
    latest = ids
    for _ in range(16):
        scores = model(latest, past_key_values=cache).logits
        logits.append(scores[:, -1].float())  # mark: logits
        latest = scores[:, -1:].argmax(-1)
        ids = torch.cat([ids, latest], 1)


def too_long(model):
    held = torch.empty(torch.cuda.mem_get_info()[0] - (400 << 20), dtype=torch.uint8, device="cuda")
    generate(model, prompts(64, 2000), prefill_chunk_size=50)
    del held


def scoring_too_much(model):
    with torch.no_grad():
        model(prompts(1024, 4096), use_cache=False)


def training_too_much(model):
    model(prompts(256, 4096), use_cache=False)


def training(model):
    for _ in range(3):
        model(prompts(), labels=prompts(), use_cache=True).loss.backward()


torch.set_num_threads(1)  # OpenMP hangs in a forked child if the parent has used its threads.
on_host = LlamaForCausalLM(CONFIG).half().eval()
gc.freeze()
pids = {}
for case in (
    one_long_answer,
    many_requests,
    static_cache,
    inside_a_pipeline,
    kept_outputs,
    endless_chat,
    own_loop,
    too_long,
    scoring_too_much,
    training_too_much,
    training,
):
    if (pid := os.fork()) == 0:
        case(on_host.cuda())
        break
    os.waitpid(pid, 0)
    pids[case.__name__] = pid
else:
    print(json.dumps(pids))
