"""Predictions are held against the counters of PyTorch, really rerun at the predicted size."""

import pytest

from support import vramtrace, vramtrace_json


@pytest.mark.parametrize(
    ("model", "sizes"),
    [
        ("transformer", (4, 8)),
        ("transformer", (1, 8)),
        ("convolution", (4, 8)),
        ("lstm", (8, 16)),
        ("attention", (128, 256, 512)),
        ("attention", (256, 512)),
    ],
)
def test_peaks_at_four_times_the_largest_traced_size(trained, sized, model, sizes):
    at = 4 * sizes[-1]
    rerun = trained[f"{model}:{at}"].counters

    predicted = vramtrace_json("predict", *sized(model, *sizes), "--at", at)

    assert predicted["fits"]
    for key, tolerance in ("peak_allocated_bytes", 0.01), ("peak_reserved_bytes", 0.03):
        assert predicted[key] == pytest.approx(rerun[key], rel=tolerance)
    assert (predicted["shares"]["quadratic"] > 0.1) == (model == "attention")
    assert sum(predicted["shares"].values()) + predicted["unmatched_share"] == pytest.approx(1)
    # A batch of one does without some copies, which the backward check notices.
    assert any("rough" in sentence for sentence in predicted["assumptions"]) == (sizes[0] == 1)


def test_the_largest_batch_runs_and_the_next_does_not(train, sized):
    operands = [*sized("convolution", 4, 8), "--capacity", "2GiB"]
    predicted = vramtrace_json("predict", *operands)
    largest = predicted["largest"]

    reruns = train(f"convolution:{largest}", f"convolution:{largest + 1}", capacity="2GiB")

    assert [case.counters["fits"] for case in reruns.values()] == [True, False]
    assert predicted["fits"]
    assert predicted["outside_bytes"] > 0
    assert f"The largest batch is {largest}, with " in vramtrace("predict", *operands).stdout
    beyond = vramtrace_json("predict", *operands, "--at", largest + 1)
    assert not beyond["fits"]
    assert beyond["failure"]["shortfall_bytes"] > 0

    failed = reruns[f"convolution:{largest + 1}"].trace
    refusal = vramtrace("predict", operands[0], f"{largest + 1}={failed}", status=2)
    assert "ends at an OOM" in refusal.error_line()


def test_a_larger_card_takes_a_larger_batch_and_a_tiny_one_none(sized):
    def largest(*card):
        return vramtrace_json("predict", *sized("lstm", 8, 16), *card)["largest"]

    assert largest("--gpu", "a100-80gb") > 5 * largest("--gpu", "t4") == 5 * largest()
    assert largest("--capacity", "160MiB") == 0


def test_reports_what_only_the_larger_run_asked_for(sized):
    """At 1,024 rows, the sums of a backward pass begin to use scratch space."""
    operands = sized("transformer", 4, 8)
    share = vramtrace_json("predict", *operands)["unmatched_share"]

    assert 0.05 < share < 0.2
    assert f"{share:.1%} could not be matched" in vramtrace("predict", *operands).stdout
    assert vramtrace_json("predict", *sized("convolution", 4, 8))["unmatched_share"] < 0.001


def test_warns_where_the_number_of_allocations_grows(sized):
    assert "the prediction is rough" in vramtrace("predict", *sized("unrolled", 10, 20)).stdout


@pytest.mark.parametrize("other", ["convolution", "lstm"])
def test_refuses_different_programs(sized, other):
    refusal = vramtrace("predict", *sized("transformer", 4), *sized(other, 8), status=2)

    assert "different programs" in refusal.error_line()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["4={0}"], "takes 2 to 8 inputs"),
        (["{0}", "{1}"], "needs each input's batch size"),
        (["4={0}", "{1}"], "only some inputs"),
        (["4={0}", "4={1}"], "two inputs have the batch size 4"),
        (["0={0}", "4={1}"], "1 or more"),
        (["4={0}", "8={1}", "--at", "0"], "1 or more"),
        (["8={0}", "4={1}"], "no allocation is larger"),
        (["4={0}", "8={0}"], "no allocation is larger"),
        (["4={0}", "8={1}", "--gpu", "voodoo"], "unknown GPU 'voodoo'"),
    ],
)
def test_bad_usage(trained, words, complaint):
    traces = trained["convolution:4"].trace, trained["convolution:8"].trace
    refusal = vramtrace("predict", *(word.format(*traces) for word in words), status=2)

    assert complaint in refusal.error_line()
