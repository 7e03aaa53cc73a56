"""PyPI's vLLM with dummy weights, held against its own log. Each start takes about a minute."""

import json
import re

import pytest

from support import GIB, PROGRAMS, vramtrace_json

SCRIPT = PROGRAMS / "engines" / "vllm_requests.py"
# Keys and values, in 4 layers of 4 heads of 128 halves.
TOKEN_BYTES = 2 * 4 * 4 * 128 * 2
# Without torch.compile, which only adds minutes.
GRAPHS = {"compilation_config": {"mode": 0, "cudagraph_mode": "FULL_DECODE_ONLY"}}


@pytest.fixture(scope="module")
def start(record, vllm_python):
    def run(gpus=1, status=0, **arguments):
        options = ["--gpus", gpus]
        return record(
            vllm_python,
            SCRIPT,
            json.dumps(arguments),
            gpu="a100-80gb",
            options=options,
            status=status,
        )

    return run


@pytest.fixture(scope="module")
def sleeper(start):
    return start(gpu_memory_utilization=0.9, enable_sleep_mode=True, **GRAPHS)


def logged(run, pattern):
    return float(re.search(pattern, run.result.stdout + run.result.stderr)[1].replace(",", ""))


def assert_divided_as_logged(run, serving):
    patterns = {
        "weights_bytes": r"Model loading took ([\d.]+) GiB",
        "activation_bytes": r"([\d.]+) GiB for peak activation",
        "graph_bytes": r"([\d.]+) GiB for CUDAGraph memory",
        "kv_cache_bytes": r"Current kv cache memory in use is ([\d.]+) GiB",
    }
    if "Extended KV cache" in run.result.stdout:
        patterns["kv_cache_bytes"] = r"Extended KV cache to \d+ blocks \(([\d.]+) GiB"
    for key, pattern in patterns.items():
        assert serving[key] / GIB == pytest.approx(logged(run, pattern), abs=0.015), key
    assert serving["kv_cache_tokens"] == logged(run, r"KV cache size: ([\d,]+) tokens")


def test_the_card_is_divided_as_in_its_log(sleeper):
    device = sleeper.device()

    assert_divided_as_logged(sleeper, device["serving"])
    assert device["serving"]["kv_cache_bytes_per_token"] == TOKEN_BYTES
    assert device["fullest"]["direct_by"][0]["category"] == "kv_cache"
    assert "probe" not in " ".join(sleeper.json("report")["processes"][0]["notes"])


def test_sleep_gives_the_card_back_and_waking_counts_nothing_twice(sleeper):
    first, second = sleeper.json("steps")["steps"]
    freed = logged(sleeper, r"Sleep mode freed ([\d.]+) GiB") * GIB

    assert first["peak_live_bytes"] - first["live_floor_bytes"] > 0.98 * freed
    assert second["peak_footprint_bytes"] == pytest.approx(first["peak_footprint_bytes"], rel=0.001)
    assert sleeper.device()["peak_footprint_bytes"] < sleeper.device()["serving"]["budget_bytes"]


def test_requests_end_and_steps_tell_prefill_from_decoding(sleeper):
    steps = sleeper.json("steps")["steps"]

    assert [[phase["phase"] for phase in step["phases"]] for step in steps] == [
        ["prefill", "decoding"]
    ] * 2
    assert all(step["phases"][1]["passes"] >= 11 for step in steps)


def test_a_cache_that_no_batch_can_fill_is_pointed_out(sleeper):
    device = sleeper.device()

    assert [finding["kind"] for finding in device["findings"]] == ["oversized_cache"]
    assert device["fixes"][0]["action"].startswith("Lower gpu_memory_utilization to 0.0")


def test_each_worker_has_its_share_of_a_cache_in_pytorchs_pool(start):
    run = start(2, tensor_parallel_size=2, enforce_eager=True, enable_extensible_kv_cache=False)
    shares = [device["serving"] for device in run.json("report")["devices"] if device["serving"]]

    assert [serving["kv_cache_bytes_per_token"] for serving in shares] == [TOKEN_BYTES // 2] * 2
    for serving in shares:
        assert_divided_as_logged(run, serving)


def test_a_refusal_to_start_is_an_oom_with_its_options(start):
    run = start(
        2, 1, tensor_parallel_size=2, gpu_memory_utilization=0.1, max_model_len=3_000_000, **GRAPHS
    )
    ooms = vramtrace_json("explain", run.folder)["ooms"]
    advice = " ".join(fix["action"] for fix in ooms[0]["fixes"])

    assert ooms[0]["cause"] == "limit"
    assert ooms[0]["request_bytes"] / GIB == pytest.approx(
        logged(run, r"([\d.]+) GiB KV cache is needed"), abs=0.01
    )
    assert ooms[0]["limit_bytes"] / GIB == pytest.approx(
        logged(run, r"available KV cache memory \(([\d.]+)"), abs=0.01
    )
    for option in "gpu_memory_utilization", "max_model_len", "max_num_seqs", "enforce_eager":
        assert option in advice
