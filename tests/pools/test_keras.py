"""A Keras model that trains on TensorFlow."""

import pytest

from support import EXAMPLES, GIB, MIB, marked_line, vramtrace_json

pytestmark = pytest.mark.gpu

MODEL = EXAMPLES / "keras_classifier.py"
WEIGHT_BYTES = 4 * (17 * 2048 + 3 * 2049 * 2048 + 2049 * 10)


@pytest.fixture
def run(record, tensorflow_python):
    return record(tensorflow_python, MODEL, capacity="4GiB")


def test_the_peak_is_tensorflows_own(run):
    device = run.device()
    assert device["peak_allocated_bytes"] == run.printed()["peak"]
    assert device["sites"][0]["line"] == marked_line(MODEL, "fit")


def test_weights_and_adams_state_are_told_apart(run):
    requested = run.device()["allocated_peak"]["requested_by_category"]
    assert requested["weights"] == pytest.approx(WEIGHT_BYTES, abs=4096)
    assert requested["optimizer_state"] == pytest.approx(2 * WEIGHT_BYTES, abs=4096)


def test_steps_are_batches_and_not_the_set_ups_loops(run):
    steps = run.json("steps")["steps"]
    assert len(steps) == 4  # The first of five batches is compiled, and counts as set-up.
    for step in steps:
        assert step["peak_allocated_bytes"] == pytest.approx(run.printed()["peak"], abs=MIB)


def test_a_pool_that_reserves_most_of_the_card_is_not_called_fragmented(run):
    device = run.device()
    assert device["peak_reserved_bytes"] > 2 * GIB > 4 * device["peak_allocated_bytes"]
    assert [finding["kind"] for finding in device["findings"]] == ["preallocated"]
    assert [fix["kind"] for fix in device["fixes"]] == ["memory_growth", "cap_pool"]
    assert device["fixes"][0]["action"] == "TF_FORCE_GPU_ALLOW_GROWTH=true"
    assert "Stranded by" not in run.text("report")


def test_fit_finds_the_batch_and_explain_says_why_the_next_fails(
    tensorflow_python, real_gpu, tmp_path
):
    """Each trial starts TensorFlow, so the search is among tens of thousands, and in a bracket."""
    card = ["--capacity", "2GiB", *([] if real_gpu else ["--simulate", "t4"])]
    command = [tensorflow_python, MODEL, "--batch-size", "{}0000", "--steps", 8]
    result = vramtrace_json("fit", *card, "--min", 3, "--max", 4, "-o", tmp_path, "--", *command)
    assert result["largest"] == 3
    fitting = next(trial for trial in result["trials"] if trial["fits"])
    assert fitting["peak_allocated_bytes"] > 4 * 30_000 * 2048 * 4  # Each layer's activations.

    oom = vramtrace_json("explain", tmp_path / "4")["ooms"][-1]
    assert (oom["cause"], oom["fatal"]) == ("limit", True)
    assert oom["site"]["line"] == marked_line(MODEL, "fit")
    assert oom["request_bytes"] > 4 * 40_000 * 2048 * 4
    assert "smaller_batch" in [fix["kind"] for fix in oom["fixes"]]
    assert "torch" not in str(oom["fixes"])
