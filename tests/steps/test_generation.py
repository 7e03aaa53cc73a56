"""The KV cache of transformers, and the prefill and decoding that fill it."""

import re

import pytest

from support import PROGRAMS, marked_line, vramtrace, vramtrace_json

SCRIPT = PROGRAMS / "steps" / "generation.py"
# Keys and values, in 3 layers of 4 heads of 64 halves.
TOKEN_BYTES = 2 * 3 * 4 * 64 * 2
ABOUT_TRAINING = re.compile("gradient|optimizer|checkpoint|backward", re.I)


@pytest.fixture(scope="module")
def traces(record, torch_python):
    run = record(torch_python, SCRIPT, capacity="2GiB")
    by_pid = {part: path for path in run.traces for part in path.stem.split("-")[1:]}
    return {name: by_pid[str(pid)] for name, pid in run.printed().items()}


def phases_of(trace):
    steps = vramtrace_json("steps", trace)["steps"]
    return [[(phase["phase"], phase["passes"]) for phase in step["phases"]] for step in steps]


def advice_of(trace):
    (oom,) = vramtrace_json("explain", trace)["ooms"]
    return oom, " ".join(f"{fix['action']} {fix['reason']}" for fix in oom["fixes"])


@pytest.mark.parametrize(("case", "length"), [("one_long_answer", 300), ("static_cache", 305)])
def test_the_cache_has_a_category_and_a_size_for_each_token(traces, case, length):
    (device,) = vramtrace_json("report", traces[case])["devices"]
    serving = device["serving"]

    assert serving["kv_cache_bytes_per_token"] == TOKEN_BYTES
    assert serving["kv_cache_tokens"] == 2 * length
    requested = device["allocated_peak"]["requested_by_category"]["kv_cache"]
    assert requested == pytest.approx(2 * length * TOKEN_BYTES, abs=100)
    assert "3 KiB a token" in vramtrace("report", traces[case]).stdout


def test_a_step_is_a_request_with_its_prefill_and_its_decoding(traces):
    assert phases_of(traces["one_long_answer"]) == [[("prefill", 1), ("decoding", 23)]]
    assert phases_of(traces["static_cache"]) == [[("prefill", 1), ("decoding", 5)]]
    assert phases_of(traces["inside_a_pipeline"]) == [[("prefill", 1), ("decoding", 5)]]
    assert phases_of(traces["many_requests"]) == [[("prefill", 1), ("decoding", 5)]] * 6

    (step,) = vramtrace_json("steps", traces["one_long_answer"])["steps"]
    prefill, decoding = step["phases"]
    assert step["peak_allocated_bytes"] == prefill["peak_allocated_bytes"]
    assert decoding["peak_allocated_bytes"] < prefill["peak_allocated_bytes"]
    assert decoding["floor_bytes"] >= prefill["floor_bytes"] + 600 * TOKEN_BYTES


@pytest.mark.parametrize("case", ["one_long_answer", "many_requests"])
def test_a_cache_that_grows_inside_a_request_is_no_leak(traces, case):
    assert vramtrace_json("leaks", traces[case])["leaks"] == []


def test_caches_that_are_kept_across_requests_are_a_leak(traces):
    leaks = vramtrace_json("leaks", traces["kept_outputs"])["leaks"]
    caches = [leak for leak in leaks if leak["dtype"] == "float16"]

    assert all("answers" in leak["kept_by"][0]["path"] for leak in leaks)
    assert sum(leak["bytes_per_step"] for leak in caches) >= 2 * 302 * TOKEN_BYTES
    assert "Each request's KV cache is kept" in vramtrace("leaks", traces["kept_outputs"]).stdout


def test_so_is_one_that_each_request_extends(traces):
    (leak,) = vramtrace_json("leaks", traces["endless_chat"])["leaks"]

    assert leak["bytes_per_step"] == 303 * TOKEN_BYTES
    assert "carried from one request" in vramtrace("leaks", traces["endless_chat"]).stdout


def test_a_loop_of_the_users_own_is_searched_token_by_token(traces):
    phases = [[name for name, _ in step] for step in phases_of(traces["own_loop"])]
    (leak,) = vramtrace_json("leaks", traces["own_loop"])["leaks"]

    assert phases == [["prefill"]] + [["decoding"]] * 15
    assert leak["line"] == marked_line(SCRIPT, "logits")


def test_a_cache_that_fills_the_card_gets_advice_about_tokens(traces):
    oom, advice = advice_of(traces["too_long"])

    assert oom["serving"]["kv_cache_bytes_per_token"] == TOKEN_BYTES
    assert "shorter_context" in [fix["kind"] for fix in oom["fixes"]]
    assert "leak" not in [finding["kind"] for finding in oom["findings"]]
    assert not ABOUT_TRAINING.search(advice)


def test_only_a_program_that_may_train_hears_of_gradients(traces):
    oom, advice = advice_of(traces["scoring_too_much"])

    assert "smaller_batch" in [fix["kind"] for fix in oom["fixes"]]
    assert not ABOUT_TRAINING.search(advice)
    assert "accumulate gradients" in advice_of(traces["training_too_much"])[1]


def test_in_training_the_cache_is_activations(traces):
    (device,) = vramtrace_json("report", traces["training"])["devices"]

    assert device["categories"]["kv_cache"] == 0
    assert device["serving"] is None
    assert phases_of(traces["training"]) == [[], [], []]
