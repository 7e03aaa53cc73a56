"""Made-up snapshots, and those that people recorded on real GPUs."""

import base64
import csv
import gzip
import json
import pickle
import pickletools

import pytest

from inputs.made_snapshots import (
    MID_RUN_FIGURES,
    block,
    entry,
    figures_of,
    free,
    hole,
    mid_run,
    saved_by_old_torch,
    saved_by_torch,
    segment,
    snapshot,
)
from support import MIB, run_program, vramtrace, vramtrace_json


def report(data, *words):
    content = data if isinstance(data, bytes) else pickle.dumps(data)
    return vramtrace_json("report", "-", *words, stdin=content)


def only_device(data):
    (device,) = report(data)["devices"]
    return device


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("rewrite", [bytes, pickletools.optimize])
def test_every_protocol_gives_the_figures(protocol, rewrite):
    data = mid_run() | {"extra": [1.5, None, -(2**70), 2**63, "x" * 200_000, (), (1, 2, 3, 4)]}
    assert figures_of(only_device(rewrite(pickle.dumps(data, protocol)))) == MID_RUN_FIGURES


def viewer_page(content):
    files = json.dumps([{"name": "snapshot.pickle", "base64": base64.b64encode(content).decode()}])
    return f'<!DOCTYPE html>\n<script type="module">\nconst local_files = {files}\n'.encode()


def zstd(content, folder):
    (folder / "plain").write_bytes(content)
    run_program("zstd", "-q", "-f", folder / "plain")
    return (folder / "plain.zst").read_bytes()


def test_packed_copies_and_the_viewers_page(tmp_path):
    content = pickle.dumps(mid_run())
    start, end = content[:500], content[500:]
    for copy in (
        gzip.compress(content),
        gzip.compress(start) + gzip.compress(end),
        zstd(content, tmp_path),
        zstd(start, tmp_path) + zstd(end, tmp_path),
        viewer_page(content),
        gzip.compress(viewer_page(content)),
    ):
        assert figures_of(only_device(copy)) == MID_RUN_FIGURES


def test_a_history_longer_than_one_batch_and_one_buffer():
    rounds = [[entry("alloc", 0, 512 + size), *free(0, 512 + size)] for size in range(5000)]
    data = snapshot([segment(0, hole(2 * MIB))], [item for part in rounds for item in part])
    for content in pickle.dumps(data), gzip.compress(viewer_page(pickle.dumps(data, 2))):
        device = only_device(content)
        assert (device["allocations"], device["peak_requested_bytes"]) == (5000, 5511)


def test_sites_come_from_the_history_and_from_the_final_blocks():
    sites = only_device(mid_run())["sites"]
    assert [(site["line"], site["bytes"]) for site in sites] == [
        (30, 20 * MIB),
        (10, 12 * MIB),
        (None, 3 * MIB),
        (20, 512),
    ]
    assert (sites[0]["file"], sites[0]["function"]) == ("/work/train.py", "step")


def test_what_a_snapshot_cannot_tell_is_null():
    device = only_device(mid_run())
    for term in "capacity", "free", "other_processes", "untracked", "direct":
        assert device["ledger"][f"{term}_bytes"] is None
    assert device["pid"] is None


def test_inferred_block_sizes_are_said_to_be():
    nothing_freed = snapshot(
        [segment(0, block(20 * MIB))],
        [entry("segment_alloc", 0, 20 * MIB), entry("alloc", 0, 20 * MIB)],
    )
    assert "inferred" in vramtrace("report", "-", stdin=pickle.dumps(mid_run())).stdout
    assert "inferred" in json.dumps(report(mid_run()))
    assert "inferred" not in vramtrace("report", "-", stdin=pickle.dumps(nothing_freed)).stdout


@pytest.mark.parametrize("bare_list", [False, True])
def test_a_state_without_a_history_has_no_peaks(bare_list):
    segments = [segment(0, block(4 * MIB), block(6 * MIB, state="active_pending_free"), hole(MIB))]
    device = only_device(segments if bare_list else snapshot(segments, []))
    assert figures_of(device) == dict.fromkeys(MID_RUN_FIGURES) | {
        "final_allocated_bytes": 4 * MIB,
        "final_reserved_bytes": 11 * MIB,
    }
    assert device["ledger"]["pending_free_bytes"] == 6 * MIB


def test_the_layout_before_pytorch_2_1():
    data = snapshot([segment(0, hole(2 * MIB), block(18 * MIB, line=7))])
    old = data["segments"][0]["blocks"][1]
    old["history"] = [
        {"addr": old.pop("address"), "real_size": 17 * MIB, "frames": old.pop("frames")}
    ]
    del old["requested_size"]
    device = only_device(data)
    assert device["ledger"]["requested_bytes"] == 17 * MIB
    assert device["sites"][0]["line"] == 7


def test_a_history_that_contradicts_the_state_gets_a_warning():
    data = mid_run()
    del data["device_traces"][0][6:8]
    result = vramtrace("report", "-", stdin=pickle.dumps(data))
    assert "disagrees with its final segments" in result.stdout + result.stderr
    device = only_device(data)
    assert device["peak_allocated_bytes"] is None
    assert device["final_allocated_bytes"] == MID_RUN_FIGURES["final_allocated_bytes"]


@pytest.mark.parametrize("skipped", ["free_requested", "free_completed"])
def test_either_half_of_a_free_may_be_missing(skipped):
    data = mid_run()
    history = data["device_traces"][0]
    history[:] = [item for item in history if item["action"] != skipped]
    assert figures_of(only_device(data)) == MID_RUN_FIGURES


def test_each_gpu_has_its_own_history():
    first = mid_run()
    other = segment(0, block(30 * MIB), device=2)
    data = snapshot(
        [*first["segments"], other],
        first["device_traces"][0],
        [],
        [entry("segment_alloc", 0, 30 * MIB), entry("alloc", 0, 30 * MIB)],
    )
    devices = report(data)["devices"]
    assert [device["device"] for device in devices] == [0, 2]
    assert figures_of(devices[0]) == MID_RUN_FIGURES
    assert devices[1]["peak_allocated_bytes"] == 30 * MIB
    assert [device["device"] for device in report(data, "--device", 2)["devices"]] == [2]


def test_an_oom_is_explained_with_the_state_from_before_the_clean_up():
    oom = entry("oom", 0, 600 * MIB, line=77, device_free=100 * MIB)
    del oom["addr"]
    history = [
        entry("alloc", 500 * MIB, 2 * MIB, line=55),
        oom,
        *free(500 * MIB, 2 * MIB),
        entry("segment_free", 0, 1000 * MIB),
    ]
    content = pickle.dumps(snapshot([], history))
    (explained,) = vramtrace_json("explain", "-", stdin=content)["ooms"]
    assert (explained["cause"], explained["needed_bytes"]) == ("fragmentation", 600 * MIB)
    assert explained["site"]["line"] == 77
    assert explained["stranded_by"][0]["line"] == 55
    assert explained["ledger"]["free_bytes"] == 100 * MIB
    assert explained["ledger"]["capacity_bytes"] is None


def test_snapshots_from_real_gpus(corpus):
    with (corpus / "snapshots" / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        name = row.pop("file")
        (device,) = vramtrace_json("report", corpus / "snapshots" / name)["devices"]
        expected = {key: None if value == "-" else int(value) for key, value in row.items()}
        assert {key: device[key] for key in row} == expected, name


@pytest.mark.parametrize(
    "save",
    [
        saved_by_torch,
        saved_by_old_torch,
        json.dumps,
        lambda data: json.dumps(data, indent=4, sort_keys=True).encode("utf-16"),
        lambda data: gzip.compress(saved_by_torch(data)),
    ],
)
def test_saved_by_torch_or_as_json(save):
    expected = vramtrace_json("report", "-", stdin=pickle.dumps(mid_run()))["devices"]
    assert vramtrace_json("report", "-", stdin=save(mid_run()))["devices"] == expected


@pytest.mark.parametrize(
    ("names", "ranks"),
    [
        (["step5_rank10.pickle", "step5_rank_2.pickle"], [2, 10]),
        (["b-rank0.pickle", "a-rank1.pickle"], [0, 1]),
        ([f"snap1_{rank}.pkl" for rank in range(11)], list(range(11))),
        (["snap_100.pickle", "snap_200.pickle"], [None, None]),
    ],
)
def test_a_folder_of_snapshots_is_a_job(tmp_path, names, ranks):
    for name in names:
        (tmp_path / name).write_bytes(pickle.dumps(mid_run()))
    (tmp_path / "model.pt").write_bytes(saved_by_torch({"epoch": 3}))
    (tmp_path / "history.pickle").write_bytes(pickle.dumps({"loss": [0.5]}))
    (tmp_path / "train.log").write_text("CUDA out of memory")
    result = vramtrace("report", "--json", tmp_path)
    assert [device["rank"] for device in json.loads(result.stdout)["devices"]] == ranks
    assert "history.pickle" not in result.stderr + result.stdout
    assert json.loads(result.stdout)["job"]["findings"] == []
    assert vramtrace("explain", tmp_path).stdout
    if ranks[1]:
        (device,) = vramtrace_json("report", tmp_path, "--rank", ranks[1])["devices"]
        assert figures_of(device) == MID_RUN_FIGURES
