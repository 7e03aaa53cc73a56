"""The advice for a message fits the program, the work and the system that the log shows."""

import json

import pytest

from inputs.made_messages import BFC_WARNING, FRAGMENTED, JAX, MESSAGES, SUMMARY, old_pytorch
from inputs.pastes import only_oom, ooms
from support import GIB, MIB, vramtrace, vramtrace_json

FULL = MESSAGES["full"][0]
GGML = MESSAGES["llama.cpp"][0]
TRAINING = ["gradient", "checkpointing", "loss.item", "autocast"]
PYTORCH = ["torch", *TRAINING]


def frames(*places):
    return "".join(
        f'  File "{file}", line 9, in {function}\n    f()\n' for file, function in places
    )


VLLM_FRAME = ("/env/site-packages/vllm/v1/worker/gpu_worker.py", "execute_model")
CASES = {
    "vllm": (f"(EngineCore_DP0 pid=7) {FULL}", "vLLM", "--max-num-seqs", TRAINING),
    "vllm loading": (
        frames((VLLM_FRAME[0], "load_model")) + FULL,
        "vLLM",
        "--tensor-parallel-size",
        ["utilization"],
    ),
    "sglang over vllm": (
        frames(("/w/sglang/srt/managers/scheduler.py", "run_batch"), VLLM_FRAME) + FULL,
        "SGLang",
        "Lower --mem-fraction-static",
        [*TRAINING, "utilization"],
    ),
    "a trainer beside vllm": (
        "vLLM API server started\n" + frames(("/w/grpo.py", "training_step")) + FULL,
        "PyTorch",
        "gradient accumulation",
        ["--max", "inference"],
    ),
    "inference": (frames(("/w/app.py", "generate")) + FULL, "PyTorch", "Offload", TRAINING),
    "loading": (
        frames(("/w/train.py", "from_pretrained")) + FULL,
        "PyTorch",
        "quantised",
        ["smaller batch"],
    ),
    "untold": (FULL, "PyTorch", "If this is inference", ["gradient accumulation"]),
    "comfyui": (
        "torch.OutOfMemoryError: Allocation on device \nGot an OOM, unloading all loaded models.",
        "ComfyUI",
        "--lowvram",
        PYTORCH,
    ),
    "web ui": (
        frames(("/w/stable-diffusion-webui/modules/x.py", "f")) + FULL,
        "Stable Diffusion web UI",
        "--medvram",
        PYTORCH,
    ),
    "ollama": (
        'level=INFO source=server.go:1 memory.available="[7.5 GiB]" '
        'memory.required.partial="7.0 GiB"\n' + GGML,
        "Ollama",
        "7.00 GiB of the 7.50 GiB",
        [*PYTORCH, "--n-gpu-layers"],
    ),
    "ggml by cuda's words": (
        "ggml_cuda_init: 1 device\nCUDA error: out of memory",
        "llama.cpp",
        "--ctx-size",
        PYTORCH,
    ),
    "xgboost": (MESSAGES["xgboost"][0], "XGBoost", "max_bin", PYTORCH),
    "onnx runtime beside pytorch": (
        frames(
            ("/env/site-packages/torch/x.py", "f"), ("/env/site-packages/onnxruntime/x.py", "run")
        )
        + "CUBLAS_STATUS_ALLOC_FAILED",
        "ONNX Runtime",
        "arena_extend_strategy",
        PYTORCH,
    ),
    "jax's allocator": (
        BFC_WARNING.replace("xla/tsl", "xla/xla/tsl"),
        "JAX",
        "XLA_CLIENT",
        ["eras", "TF_"],
    ),
    "xla under tensorflow": (
        "Graph execution error:\n" + JAX.partition(": ")[2],
        "TensorFlow",
        "tf.",
        ["jax"],
    ),
    "triton": (
        MESSAGES["triton"][0],
        "Triton",
        "num_stages",
        ["vramtrace run", "nvidia-smi", "batch"],
    ),
    "vllm's cache": (MESSAGES["vllm cache"][0], "vLLM", "--max-model-len 16384", PYTORCH),
    "vllm's start": (MESSAGES["vllm start"][0], "vLLM", "0.50 or less", PYTORCH),
    "attention": (MESSAGES["too large"][0], "PyTorch", "attention", ["expandable"]),
    "windows": (
        frames((r"C:\app\run.py", "f")) + FRAGMENTED,
        "PyTorch",
        "max_split_size_mb",
        ["expandable", "vramtrace run"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_advice_fits(name):
    text, program, wanted, unwanted = CASES[name]
    oom = only_oom(text)
    fixes = " ".join(f"{fix['action']} {fix['reason']}" for fix in oom["fixes"])
    assert oom["program"] == program
    assert wanted in fixes
    assert [word for word in unwanted if word in fixes] == []


def test_a_refusal_with_room_is_worded_as_a_guess():
    refused = old_pytorch(
        "64.00 MiB", "12.00 GiB total capacity; 3.00 GiB already allocated; 7.00 GiB free"
    )
    linux = only_oom("PS C:\\> ssh box\n" + frames(("/w/a.py", "f")) + refused)
    windows = only_oom(frames((r"D:\w\a.py", "f")) + refused)
    assert (linux["cause"], linux["fixes"][0]["kind"]) == ("limit", "raise_limit")
    assert (windows["cause"], windows["fixes"][0]["kind"]) == ("unknown", "page_file")
    assert "probably" in linux["summary"]
    assert "probably" in windows["summary"]
    assert "page file" not in json.dumps(linux)


def test_the_shortfall_includes_what_had_spilled():
    figures = (
        "6.00 GiB total capacity; 7.00 GiB already allocated; 0 bytes free; 8.00 GiB reserved"
        " in total"
    )
    oom = only_oom(old_pytorch("512.00 MiB", figures))
    assert (oom["cause"], oom["shortfall_bytes"], oom["excess_bytes"]) == (
        "capacity",
        2.5 * GIB,
        1.5 * GIB,
    )


def test_a_failure_that_the_program_recovered_from():
    retry = (
        f"{GGML}\nreserve: compute buffer allocation failed, retrying without pipeline "
        "parallelism\n"
    )
    oom = only_oom(retry)
    assert (oom["fatal"], oom["fixes"]) == (False, [])
    assert "recovered" in vramtrace("explain", "-", stdin=retry).stdout.splitlines()[0]
    again = vramtrace_json("explain", "-", stdin=f"{retry}{GGML}\nfailed to load model\n")
    assert [(oom["fatal"], oom["count"]) for oom in again["ooms"]] == [(True, 1)]
    assert "1 warning" in again["notes"][0]


def test_a_later_model_that_loads_cures_no_earlier_failure():
    assert (
        only_oom(f"{GGML}\nerror loading model\nllama runner started in 2 seconds")["fatal"] is True
    )


def test_a_flood_of_warnings_leaves_room_for_the_failure():
    warnings = "".join(
        f"Tactic Device request: {size}MB Available: 1MB.\n" for size in range(2, 1500)
    )
    assert only_oom(warnings + MESSAGES["tensorrt"][0])["needed_bytes"] == GIB


def test_memory_summary():
    oom = only_oom(SUMMARY.replace("OOMs: 2", "OOMs: 1") + SUMMARY)
    ledger = oom["ledger"]
    assert (oom["device"], oom["count"]) == (1, 2)
    assert (ledger["allocated_bytes"], ledger["reserved_bytes"], ledger["stranded_bytes"]) == (
        2000 * MIB,
        9000 * MIB,
        512 * MIB,
    )
    assert "8.00 GiB was allocated" in oom["summary"]
    assert only_oom(SUMMARY + FULL)["needed_bytes"] == 9 * GIB
    calm = vramtrace_json("explain", "-", stdin=SUMMARY.replace("OOMs: 2", "OOMs: 0"))
    assert calm["ooms"] == []
    assert "counts no OOM" in calm["notes"][0]


@pytest.mark.parametrize(
    ("text", "cause", "needed"),
    [
        ("render: out of memory", "unknown", None),
        ("worker died (OOM)", "unknown", None),
        ("vkAllocateMemory: ErrorOutOfDeviceMemory", "unknown", None),
        ("solver: failed to allocate 3.5 GiB on GPU 2: out of memory", "unknown", 3.5 * GIB),
        ("Not enough GPU memory: requested 2048 MB, 100 MB free", "unknown", 2 * GIB),
        ("memory allocation of 1048576 bytes failed", "unknown", MIB),
        ("Error allocating 1048576 bytes on the card (out of memory)", "unknown", MIB),
        ("while allocating 2 GiB for the grid: out of memory", "unknown", 2 * GIB),
        ("MemoryError: cuMemPitch failed", "unknown", None),
        ("gpu7 job: MemoryError", "host_memory", None),
        ("what():  std::bad_alloc", "host_memory", None),
        ("Reason: OOMKilled", "host_memory", None),
        ("OSError: [Errno 12] Cannot allocate memory", "host_memory", None),
    ],
)
def test_any_other_words_get_an_answer(text, cause, needed):
    oom = only_oom(f"step 1\n{text}\n")
    assert (oom["cause"], oom["needed_bytes"], oom["log_line"]) == (cause, needed, 2)
    assert "torch" not in json.dumps(oom["fixes"]).lower()
    assert "guess" in vramtrace("explain", "-", stdin=text).stdout


@pytest.mark.parametrize("text", ["BLOOM in a room, with too many", "the layout of memory"])
def test_words_that_only_look_like_it(text):
    assert (
        "no out-of-memory message" in vramtrace("explain", "-", stdin=text, status=2).error_line()
    )


def test_a_warning_of_what_may_happen_is_no_failure():
    warning = "If you are running out of memory, lower this.\n"
    document = vramtrace_json("explain", "-", stdin=warning)
    assert (document["ooms"], document["notes"]) == (
        [],
        ["Line 1 only warns that memory may run out."],
    )
    assert only_oom(f"{warning}render: out of memory")["log_line"] == 2


def test_other_words_give_way_to_a_message():
    log = "OOM handler is on\n" + "step\n" * 50 + FULL + "\nstep\n" * 50 + "OOM\n"
    assert [oom["needed_bytes"] for oom in ooms(log)] == [9 * GIB]
