import pytest

from support import PROGRAMS, marked_line, vramtrace, vramtrace_json

MODELS = PROGRAMS / "sizing" / "models.py"


def by_category(comparison):
    return {row["category"]: row for row in comparison["categories"]}


def test_tells_what_scales_from_what_is_fixed(trained, sized):
    comparison = vramtrace_json("compare", *sized("transformer", 32, 4, 8))
    rows = by_category(comparison)
    peaks = [trained[f"transformer:{n}"].counters["peak_allocated_bytes"] for n in (4, 8, 32)]
    layer = 4 * 512 * 512 + 2 * 512 * 2048 + 9 * 512 + 2048
    weights = 4 * (3 * layer + 2 * 4000 * 512 + 4000)

    assert [run["n"] for run in comparison["runs"]] == [4, 8, 32]
    assert [run["peak_allocated_bytes"] for run in comparison["runs"]] == peaks
    for table in comparison["categories"], comparison["sites"]:
        assert [sum(row["bytes"][run] for row in table) for run in range(3)] == peaks
    for category, copies in ("weights", 1), ("gradients", 1), ("optimizer_state", 2):
        assert rows[category]["trend"] == "fixed"
        assert rows[category]["fixed_bytes"] == pytest.approx(copies * weights, rel=0.01)
        assert rows[category]["bytes_per_sample"] == 0
    assert rows["activations"]["trend"] == "scales"

    line = marked_line(MODELS, "tokens")
    (tokens,) = (site for site in comparison["sites"] if site["line"] == line)
    assert (tokens["bytes_per_sample"], tokens["fixed_bytes"]) == (128 * 8, 0)


def test_a_fixed_row_stays_fixed_when_the_peak_moves(sized):
    operands = sized("transformer", 1, 32)
    gradients = by_category(vramtrace_json("compare", *operands))["gradients"]

    assert gradients["bytes"][0] > 2 * gradients["bytes"][1]
    assert gradients["trend"] == "fixed"
    assert "even a fixed row can differ" in vramtrace("compare", *operands).stdout


def test_text(sized):
    text = vramtrace("compare", *sized("attention", 128, 256, 512), "--top", 2).stdout
    rows = {line.split()[0]: line for line in text.splitlines() if line.startswith("  ")}

    assert rows["N=128"].split() == ["N=128", "N=256", "N=512", "change", "trend"]
    assert rows["weights"].endswith("fixed")
    assert rows["activations"].endswith("scales faster than N")
    assert "more, which --top 0 shows" in text
    assert text.count("This result is simulated") == 1


def test_real_snapshots_without_batch_sizes(corpus):
    paths = [corpus / "snapshots" / f"transformer-{name}.pickle" for name in ("fp32", "bf16")]
    comparison = vramtrace_json("compare", *paths)
    rows = by_category(comparison)

    assert [run["peak_reserved_bytes"] for run in comparison["runs"]] == [7235174400, 12660506624]
    assert (rows["gradients"]["trend"], rows["activations"]["trend"]) == ("fixed", "differs")
    assert rows["activations"]["bytes_per_sample"] is None


def test_names_the_input_that_is_missing(trained, tmp_path):
    refusal = vramtrace("compare", trained["lstm:8"].trace, tmp_path / "absent", status=2)

    assert "absent" in refusal.error_line()
