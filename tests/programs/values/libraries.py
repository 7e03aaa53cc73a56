"""Runs libraries that are steered by values on the CPU and on the GPU, and prints the path that
each took there: its calls and their shapes."""

import contextlib
import json
import sys
import tempfile
import traceback

import torch
import transformers
from transformers import AutoModelForCausalLM

CASES = {}
TINY = {"vocab_size": 300, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
TINY |= {"num_attention_heads": 4, "num_key_value_heads": 2}


def case(function):
    CASES[function.__name__] = function
    return function


def shapes_into(*modules):
    shapes = []
    for module in modules:
        module.register_forward_pre_hook(lambda _, inputs: shapes.append(list(inputs[0].shape)))
    return shapes


def llama(device):
    return AutoModelForCausalLM.from_config(transformers.LlamaConfig(**TINY)).to(device)


def prompts(device, padding=0):
    mask = torch.ones(2, 8, dtype=torch.long)
    mask[0, :padding] = 0
    return {
        "input_ids": torch.randint(5, 300, (2, 8)).to(device),
        "attention_mask": mask.to(device),
    }


@case
def generation(device):
    """On the CPU, a real end of text is forbidden."""
    model, paths = llama(device).eval(), []
    limits = {"max_new_tokens": 12, "min_new_tokens": 12 * (device == "cpu"), "pad_token_id": 0}
    sampling = {"do_sample": True, "top_p": 0.9, "top_k": 20, "repetition_penalty": 1.2}
    static = {"cache_implementation": "static", "disable_compile": True}
    for options in ({}, sampling, {"num_beams": 3}, {"num_beams": 2, "do_sample": True}, static):
        calls = shapes_into(model.lm_head)
        texts = model.generate(**prompts(device, 3), **limits, **options)
        paths.append([list(texts.shape), list(calls)])
    return paths


@case
def encoder_and_decoder(device):
    sizes = {"vocab_size": 300, "d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1}
    config = transformers.T5Config(**sizes, num_heads=4, decoder_start_token_id=0)
    model = transformers.T5ForConditionalGeneration(config).to(device).eval()
    limits = {"max_new_tokens": 9, "min_new_tokens": 9 * (device == "cpu")}
    return list(model.generate(**prompts(device), **limits, num_beams=2).shape)


@case
def attention_masks(device):
    model, masks = llama(device), []
    attention = torch.nn.functional.scaled_dot_product_attention

    def spy(*tensors, attn_mask=None, **options):
        masks.append(attn_mask if attn_mask is None else attn_mask.tolist())
        return attention(*tensors, attn_mask=attn_mask, **options)

    torch.nn.functional.scaled_dot_product_attention = spy
    try:
        model(**prompts(device))
        model(**prompts(device, 3))
    finally:
        torch.nn.functional.scaled_dot_product_attention = attention
    return masks


@case
def eager_experts(device):
    config = transformers.MixtralConfig(**TINY, num_local_experts=4)
    model = AutoModelForCausalLM.from_config(config, experts_implementation="eager").to(device)
    model.gradient_checkpointing_enable()
    rows = shapes_into(model.model.layers[0].mlp.experts.act_fn)
    tokens = torch.randint(5, 300, (4, 128)).to(device)
    model.train()(tokens, labels=tokens).loss.backward()
    return (
        len(rows),
        sum(row[0] for row in rows),
        [each.grad is None for each in model.parameters()],
    )


@case
def mask_rcnn(device):
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    sizes = {"min_size": 128, "max_size": 128, "num_classes": 5, "box_detections_per_img": 10}
    sizes |= {"box_batch_size_per_image": 32, "rpn_post_nms_top_n_test": 50}
    model = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None, **sizes).to(device)
    boxes = torch.tensor([[5.0 + 4 * index, 5, 60 + 4 * index, 90] for index in range(10)])
    target = {"boxes": boxes, "labels": torch.ones(10).long(), "masks": torch.ones(10, 128, 128)}
    calls = shapes_into(model.roi_heads.box_head, model.roi_heads.mask_head)
    images = [torch.rand(3, 128, 128).to(device)]
    model(images, [{key: value.to(device) for key, value in target.items()}])
    with torch.no_grad():
        (found,) = model.eval()(images)
    return calls, list(found["masks"].shape)


@case
def known_boxes(device):
    from torchvision.ops import nms

    boxes = torch.tensor([[0.0, 0, 9, 9], [1, 1, 9, 9], [20, 20, 30, 30]]).to(device)
    return nms(boxes, torch.tensor([0.5, 0.9, 0.1]).to(device), 0.5).tolist()


@case
def diffusion(device):
    import diffusers

    blocks = {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
    net = diffusers.UNet2DModel(8, block_out_channels=[32], layers_per_block=1, **blocks).to(device)
    steps = []
    net.register_forward_pre_hook(lambda _, inputs: steps.append(round(float(inputs[1]), 2)))
    pipeline = diffusers.DDIMPipeline(net, diffusers.DDIMScheduler())
    pipeline.set_progress_bar_config(disable=True)
    size = pipeline(num_inference_steps=4).images[0].size
    for name in ("EulerDiscrete", "DPMSolverMultistep", "FlowMatchEulerDiscrete", "UniPCMultistep"):
        scheduler = getattr(diffusers, f"{name}Scheduler")()
        scheduler.set_timesteps(5, device=device)
        sample = torch.randn(1, 3, 8, 8, device=device)
        for step in scheduler.timesteps:
            sample = scheduler.step(net(sample, step).sample.detach(), step, sample).prev_sample
    return size, steps


@case
def supervised_fine_tuning(device):
    import datasets
    import tokenizers
    import trl

    words = tokenizers.models.WordLevel({str(number): number for number in range(300)}, "1")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(words), pad_token="0", eos_token="2"
    )
    texts = [list(range(5, 5 + length)) for length in (9, 14, 20, 31)]
    options = {"per_device_train_batch_size": 2, "max_steps": 2, "logging_steps": 1, "bf16": False}
    with tempfile.TemporaryDirectory() as folder:
        config = trl.SFTConfig(folder, use_cpu=device == "cpu", save_strategy="no", **options)
        data = datasets.Dataset.from_dict({"input_ids": texts})
        trainer = trl.SFTTrainer(llama(device), config, None, data, processing_class=tokenizer)
        trainer.train()
    trainer.accelerator.state._reset_state(reset_partial_state=True)
    return [entry["num_tokens"] for entry in trainer.state.log_history if "num_tokens" in entry]


def outcome(function, device):
    torch.manual_seed(0)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return function(device)
    except Exception:
        return traceback.format_exc()


names = sys.argv[1:] or CASES
print(
    json.dumps({name: [outcome(CASES[name], each) for each in ("cpu", "cuda")] for name in names})
)
