"""What the analyzer makes of an engine's trace. tests/engines/ runs the engines themselves."""

import pytest

from pools.made_engine import TOKEN_BYTES, WEIGHTS, served
from support import GIB, MIB, vramtrace_json
from support.made_trace import Kind, MadeTrace


def test_the_buffers_of_one_site_are_a_row_each(tmp_path):
    (device,) = vramtrace_json("report", served(8192).write(tmp_path / "a.vrt"))["devices"]

    rows = [(site["category"], site["bytes"]) for site in device["sites"]]
    assert rows == [("weights", WEIGHTS), ("kv_cache", GIB), ("activations", 300 * MIB)]
    assert device["serving"]["kv_cache_bytes_per_token"] == TOKEN_BYTES


def test_a_prefill_after_decoding_begins_a_step(tmp_path):
    steps = vramtrace_json("steps", served(8192).write(tmp_path / "a.vrt"))["steps"]

    phases = [
        [(each["phase"], each["passes"], each["kernel_launches"]) for each in step["phases"]]
        for step in steps
    ]
    assert phases == 2 * [[("prefill", 2, 20), ("decoding", 3, 30)]]


@pytest.mark.parametrize(("tokens", "cause"), [(32768, "capacity"), (131072, "impossible")])
def test_a_cache_that_does_not_fit_gets_the_engines_own_advice(tmp_path, tokens, cause):
    (oom,) = vramtrace_json("explain", served(tokens).write(tmp_path / "a.vrt", status=1))["ooms"]
    fixes = {fix["kind"]: fix["reason"] for fix in oom["fixes"]}

    assert oom["cause"] == cause
    assert f"At most 24,576 of the {tokens:,} tokens fit" in fixes["shorter_context"]
    assert ("does not fit" in fixes["smaller_cache"]) == (cause == "impossible")
    assert "check_shape" not in fixes


@pytest.mark.parametrize("namespace", ["rmm::mr", "rmm::_RMM_26_10::mr::detail"])
def test_a_pool_of_rmms_that_was_not_hooked_is_closed(tmp_path, namespace):
    trace = MadeTrace()
    stack = trace.native("/job/query", f"{namespace}::pool_memory_resource::block_from_upstream()")
    trace.event(Kind.DRIVER_ALLOC, 1, 1, stack, 0, GIB, 1 << 40)
    (device,) = vramtrace_json("report", trace.write(tmp_path / "a.vrt"))["devices"]

    assert [(pool["name"], pool["bytes"]) for pool in device["closed_pools"]] == [
        ("RMM's pool", GIB)
    ]
