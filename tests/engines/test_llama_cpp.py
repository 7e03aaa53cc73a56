"""conda-forge's llama.cpp, held against its own log."""

import json
import re
import signal

import pytest

from support import MIB, vramtrace

# Keys and values, in 16 layers of 8 heads of 64 halves.
TOKEN_BYTES = 2 * 16 * 8 * 64 * 2
# Layers on the CPU really compute.
BRIEF = "--no-warmup", "-n", 1, "-p", "H"
LOGGED_PARTS = {"weights": "model", "kv_cache": "KV", "activations": "compute"}


@pytest.fixture(scope="module")
def completion(llama_cpp, blank_gguf):
    fixed = "--offline", "-fit", "off", "-no-cnv", "-t", 1, "-n", 5, "--ignore-eos", "-p", "Hello"
    return llama_cpp / "llama-completion", "-m", blank_gguf, *fixed


def logged_sizes(run, device=0):
    pattern = rf"CUDA{device} +{{}} buffer size = +([\d.]+) MiB"
    return {
        category: re.search(pattern.format(name), run.result.stderr)[1]
        for category, name in LOGGED_PARTS.items()
    }


def traced_sizes(device):
    rows = device["fullest"]["direct_by"]
    assert [row["category"] for row in rows].count("other") == 0
    return {row["category"]: f"{row['bytes'] / MIB:.2f}" for row in rows if not row["library"]}


def explained(run):
    (oom,) = run.json("explain")["ooms"]
    return oom, {fix["kind"]: f"{fix['action']} {fix['reason']}" for fix in oom["fixes"]}


def test_its_three_buffers_are_rows_that_equal_its_log(record, completion):
    run = record(*completion, "-c", 16384, gpu="rtx4090")
    device = run.device()

    assert traced_sizes(device) == logged_sizes(run)
    assert device["serving"]["kv_cache_tokens"] == 16384
    assert device["serving"]["kv_cache_bytes_per_token"] == TOKEN_BYTES
    assert "compute buffers" in run.text("report")


def test_two_cards_each_have_their_own_layers(record, completion):
    run = record(*completion, "-c", 4096, gpu="rtx4090", options=["--gpus", 2])
    devices = run.json("report")["devices"]

    assert [traced_sizes(each) for each in devices] == [logged_sizes(run, 0), logged_sizes(run, 1)]
    assert sum(each["serving"]["kv_cache_bytes_per_token"] for each in devices) == TOKEN_BYTES


def test_the_scratch_pool_is_seen_into(record, completion):
    device = record(*completion, "-c", 16384, gpu="rtx4090").device()
    (pool,) = device["pools"]

    assert (pool["name"], device["closed_pools"]) == ("ggml", [])
    assert pool["allocations"] > 100
    # It grows by pages of 2 MiB, and only as far as it must.
    assert 0 <= pool["peak_reserved_bytes"] - pool["peak_allocated_bytes"] < 2 * MIB
    assert device["final_reserved_bytes"] == 0


def test_steps_tell_prefill_from_decoding(record, completion):
    run = record(*completion, "-c", 16384, gpu="rtx4090")
    (step,) = run.json("steps")["steps"]
    decoded = int(re.search(r" eval time =.*/ +(\d+) runs", run.result.stderr)[1])

    passes = [(phase["phase"], phase["passes"]) for phase in step["phases"]]
    assert passes == [("prefill", 1), ("decoding", decoded)]


def test_a_cache_that_is_too_long_and_the_advice_that_cures_it(record, completion):
    oom, fixes = explained(record(*completion, "-c", 500_000, gpu="rtx3060", status=None))

    assert list(fixes)[:2] == ["shorter_context", "smaller_cache"]
    assert "KV cache" in oom["summary"]
    assert "-c " in fixes["shorter_context"]
    assert "check_shape" not in fixes

    flags = re.search(r"-ctk \w+ -ctv \w+", fixes["smaller_cache"])[0].split()
    serving = record(*completion, "-c", 500_000, *flags, gpu="rtx3060").device()["serving"]
    assert serving["kv_cache_type"] == "q8_0"
    assert serving["kv_cache_bytes_per_token"] == TOKEN_BYTES * 17 // 32


def test_weights_that_do_not_fit_get_advice_about_layers(record, completion):
    _, fixes = explained(
        record(*completion, "-c", 512, gpu="rtx3060", capacity="1GiB", status=None)
    )

    assert list(fixes) == ["offload", "smaller_model"]
    assert "-ngl" in fixes["offload"]


def test_compute_buffers_that_do_not_fit_get_advice_about_the_batch(record, completion):
    options = "-c", 8192, "-b", 8192, "-ub", 8192, "-fa", "off"
    _, fixes = explained(record(*completion, *options, gpu="rtx3060", capacity="4GiB", status=None))

    assert "-ub" in next(iter(fixes.values()))


def test_an_abort_in_the_scratch_pool_is_an_oom(record, completion):
    roomy = record(*completion, "-c", 16384, gpu="rtx4090").device()["fullest"]["ledger"]
    capacity = roomy["capacity_bytes"] - roomy["free_bytes"] - 2 * MIB
    run = record(*completion, "-c", 16384, gpu="rtx4090", capacity=capacity, status=None)
    oom, fixes = explained(run)

    assert run.result.returncode == -signal.SIGABRT
    assert (oom["fatal"], oom["direct"], oom["cause"]) == (True, False, "capacity")
    assert next(iter(fixes)) == "shorter_context"


def test_fit_says_when_all_the_layers_fit(completion):
    words = "--simulate", "rtx3060", "--", *completion, "-c", 512, "-ngl", "{}", *BRIEF
    found = json.loads(vramtrace("fit", "--json", *words).stdout)

    assert found["ending"] == "at_most"
    assert found["largest"] > 16


@pytest.mark.parametrize(
    ("options", "capacity"), [(("-c", "{}"), "2GiB"), (("-c", 4096, "-ngl", "{}", *BRIEF), "1GiB")]
)
def test_fit_finds_the_largest_value(record, completion, options, capacity):
    card = "--simulate", "rtx3060", "--capacity", capacity
    found = json.loads(vramtrace("fit", "--json", *card, "--", *completion, *options).stdout)

    for value, fits in (found["largest"], True), (found["largest"] + 1, False):
        words = [str(word).replace("{}", str(value)) for word in options]
        run = vramtrace("run", "--no-record", *card, "--", *completion, *words, status=None)
        assert (run.returncode == 0) == fits
