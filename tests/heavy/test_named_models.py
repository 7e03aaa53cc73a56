"""Names, categories and keepers under the libraries that people train with."""

import re

import pytest

from support import MIB, PROGRAMS

SCRIPT = PROGRAMS / "heavy" / "named_models.py"
TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr",
    "127.0.0.1",
    "--nproc-per-node",
    2,
]


def peak_of(run, *options):
    report = run.json("report", *options)
    assert not [note for note in report["processes"][0]["notes"] if "probe" in note]
    return report["devices"][0]["allocated_peak"]


def test_a_trainers_one_line_is_opened_by_module(record, heavy_python):
    run = record(heavy_python, SCRIPT, "lora_under_a_trainer", gpu="a100-40gb")
    rows = {row["module_path"]: row for row in peak_of(run, "--by", "module")["allocated_by"]}
    assert rows["model.layers.3.mlp.up_proj"]["shape"] == [2, 1024, 3584]
    assert "model.layers.3.mlp.up_proj.lora_A.default" in rows
    assert peak_of(run)["requested_by_category"]["weights"] == pytest.approx(
        run.printed()["weights"], rel=0.01
    )
    assert re.search(r"\n.* model\.layers\.\*\.mlp +activations, \d x ", run.text("report"))
    assert re.search(r"peft/\.\.\./layer\.py:\d+ +Linear, ", run.text("report", "--by", "model"))


def test_qloras_weights(record, heavy_python):
    run = record(heavy_python, SCRIPT, "qlora", gpu="a100-40gb")
    assert peak_of(run)["requested_by_category"]["weights"] == pytest.approx(
        run.printed()["weights"], rel=0.01
    )


@pytest.mark.parametrize("case", ["fsdp2", "zero3"])
def test_a_ranks_share(record, heavy_python, case):
    run = record(heavy_python, *TORCHRUN, SCRIPT, case, gpu="a100-40gb", options=["--gpus", 2])
    peak = peak_of(run, "--rank", 0, "--by", "module")
    for category, size in run.printed().items():
        assert peak["requested_by_category"][category] == pytest.approx(size, rel=0.01), category
    inner = {"fsdp2": "model.layers.3.mlp.up_proj", "zero3": "1.norm1"}[case]
    assert inner in {row["module_path"] for row in peak["allocated_by"]}
    assert case == "fsdp2" or peak["categories"]["communication"] > 2 * 500_000_000


def test_a_compiled_module_has_what_its_graph_allocates(record, heavy_python):
    run = record(heavy_python, SCRIPT, "compiled", gpu="a100-40gb")
    rows = {row["module_path"]: row for row in peak_of(run, "--by", "module")["allocated_by"]}
    assert (rows["model.layers.3.mlp"]["category"], rows["model.layers.3.mlp"]["dtype"]) == (
        "activations",
        "bfloat16",
    )


def test_two_hooks_and_a_metric_under_lightning(record, heavy_python):
    leaks = record(heavy_python, SCRIPT, "lightning_hooks", gpu="a10g").json("leaks")["leaks"]
    assert [(leak["module_path"], leak["bytes_per_step"]) for leak in leaks[:2]] == [
        ("net.layer1.0.conv1", pytest.approx(49 * MIB, rel=0.03)),
        ("net.layer2.1.conv2", pytest.approx(24.5 * MIB, rel=0.03)),
    ]
    paths = [leak["kept_by"][0]["path"] for leak in leaks]
    assert paths[:2] == ["Classifier.early", "Classifier.late"]
    assert set(paths[2:]) == {"Classifier.metric.preds", "Classifier.metric.target"}
