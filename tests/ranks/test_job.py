"""Jobs whose times, hosts and damage no launcher would give on demand."""

import json

import pytest

from support import GIB, MIB, VRAMTRACE, run_program, vramtrace, vramtrace_json
from support.made_trace import Kind, MadeTrace

BASE = 1 << 40
SECOND = 1_000_000


def rank_trace(rank, held=GIB, **properties):
    """Each rank has a host, and so a card, of its own unless `host` says otherwise."""
    trace = MadeTrace(8 * GIB)
    defaults = {"rank": rank, "pid": 100 + rank, "host": f"node{rank}", "device_count": 1}
    for key, value in (defaults | properties).items():
        trace.define(Kind.PROPERTY, key, str(value))
    trace.own_segment(BASE, held, trace.python("/job/train.py", 10))
    return trace


def run_out(trace, seconds):
    trace.event(Kind.SAMPLE, 1, 8 * GIB, 7 * GIB, after=seconds * SECOND)
    trace.event(Kind.OOM, 1, trace.python("/job/train.py", 20), 7 * GIB + 512 * MIB)


def write_job(folder, sizes, **properties):
    """The names run against the ranks."""
    return [
        rank_trace(rank, size, **properties).write(folder / f"{len(sizes) - rank}.vrt")
        for rank, size in enumerate(sizes)
    ]


def ranks_of(entries):
    return [entry["rank"] for entry in entries]


@pytest.mark.parametrize(
    ("mebibytes", "outliers"),
    [
        ([1000, 1000, 1000, 1000], []),
        ([1000, 1010, 1090, 990], []),
        ([1000, 1500], [1]),
        ([1000, 1000, 20, 1000, 2000], [2, 4]),
        ([1000, 1200, 1400, 1600, 1800], []),
        ([20, 20, 30], []),
    ],
)
def test_outliers(tmp_path, mebibytes, outliers):
    write_job(tmp_path, [size * MIB for size in mebibytes])
    job = vramtrace_json("report", tmp_path)["job"]
    assert ranks_of(job["outliers"]) == outliers
    assert job["worst"]["rank"] == mebibytes.index(max(mebibytes))


def test_how_the_worst_differs_from_the_median(tmp_path):
    write_job(tmp_path, [GIB - 2 * MIB, GIB])
    worst = rank_trace(2)
    worst.own_segment(2 * BASE, 512 * MIB, worst.python("/job/train.py", 77, "gather_logits"))
    worst.event(Kind.SEGMENT_ADD, 3 * BASE, 1, 0, 100 * MIB)
    worst.write(tmp_path / "worst.vrt")

    job = vramtrace_json("report", tmp_path)["job"]
    gains = {r["name"]: r["worst_bytes"] - r["median_bytes"] for r in job["difference"]["terms"]}
    assert (job["median"]["rank"], gains) == (1, {"allocated": 512 * MIB, "idle": 100 * MIB})
    (site,) = job["difference"]["sites"]
    assert (site["line"], site["median_bytes"], site["worst_bytes"]) == (77, 0, 512 * MIB)
    text = vramtrace("report", tmp_path).stdout
    assert "How rank 2 differs from the median, rank 1" in text
    assert any("train.py:77" in line and "+512 MiB" in line for line in text.splitlines())
    assert (
        "GPU 0 of rank 2 peaked"
        in vramtrace("report", tmp_path, "--fail-above=1G", status=1).stderr
    )


def test_the_first_failure_goes_by_the_clock(tmp_path):
    # Rank 1 fails soonest after its own start, and rank 3's early OOM does it no harm.
    for rank, start, seconds, status in (1, 100, 5, 1), (2, 90, 12, 1), (3, 90, 1, 0):
        trace = rank_trace(rank, start_time=start * SECOND)
        run_out(trace, seconds)
        trace.write(tmp_path / f"{rank}.vrt", status)
    rank_trace(0, start_time=90 * SECOND).write(tmp_path / "0.vrt", None)

    explanation = vramtrace_json("explain", tmp_path)
    failures = explanation["job"]["failures"]
    assert [(each["rank"], each["seconds_after_first"]) for each in failures] == [(2, 0), (1, 3)]
    assert ranks_of(explanation["ooms"]) == [2, 1, 3]
    assert ranks_of(explanation["headroom"]) == [0]
    text = vramtrace("explain", tmp_path).stdout
    assert text.startswith("Rank 2 on node2 failed first: it ran out of memory at train.py:20")
    assert "GPU 0 of rank 2 ran out of memory" in text
    assert "Rank 0 left no end" in text
    assert "hosts' clocks" in text


def test_an_error_before_the_oom_is_the_first_failure(tmp_path):
    rank_trace(0).write(tmp_path / "0.vrt", 3)
    trace = rank_trace(1)
    run_out(trace, 2)
    trace.write(tmp_path / "1.vrt", 1)
    text = vramtrace("explain", tmp_path).stdout
    assert text.startswith("Rank 0 on node0 failed first: it exited with status 3")
    assert "GPU 0 of rank 1 ran out of memory" in text


@pytest.mark.parametrize(("pid", "fix"), [(101, "set_device"), (999, "free_the_card")])
def test_nobody_is_told_to_stop_their_own_rank(tmp_path, pid, fix):
    trace = rank_trace(0, host="node")
    trace.event(Kind.SAMPLE, 1, 8 * GIB, GIB, GIB + 1, 6 * GIB + 1)
    trace.event(Kind.NEIGHBOUR, 1, pid, 6 * GIB)
    trace.event(Kind.OOM, 1, 0, 2 * GIB)
    trace.write(tmp_path / "0.vrt", 1)
    rank_trace(1, 6 * GIB, host="node").write(tmp_path / "1.vrt", None)
    (oom,) = vramtrace_json("explain", tmp_path)["ooms"]
    assert (oom["cause"], oom["fixes"][0]["kind"]) == ("other_process", fix)


@pytest.mark.parametrize(("start", "kinds"), [(0, ["idle_processes"]), (SECOND, [])])
def test_a_loader_worker_with_a_context_while_the_rank_runs(tmp_path, start, kinds):
    write_job(tmp_path, [GIB])
    rank_trace(0, 2 * MIB, pid=7, start_time=start).write(tmp_path / "worker.vrt")
    job = vramtrace_json("report", tmp_path)["job"]
    assert [finding["kind"] for finding in job["findings"]] == kinds
    assert not job["outliers"]


def test_damaged_and_missing_ranks_are_reported_and_the_rest_read(tmp_path):
    paths = write_job(tmp_path, [GIB] * 4, world_size=5, device_count=2)
    assert not vramtrace_json("report", tmp_path)["job"]["findings"]
    paths[1].write_bytes(paths[1].read_bytes()[:-3])
    paths[2].write_bytes(b"\x7fELF" + bytes(100))

    report = vramtrace_json("report", tmp_path)
    assert [(row["rank"], row["complete"]) for row in report["processes"]] == [
        (0, True),
        (1, False),
        (3, True),
    ]
    assert (report["complete"], report["job"]["missing_ranks"]) == (False, [2, 4])
    assert not report["job"]["outliers"]
    (reason,) = report["job"]["unreadable"]
    assert str(paths[2]) in reason
    for command in "report", "explain":
        result = vramtrace(command, tmp_path)
        assert "Note on rank 1: The file is cut off" in result.stdout
        assert "No trace of ranks 2, 4" in result.stdout
        assert result.stderr.count(str(paths[2])) == 1


@pytest.mark.parametrize("command", ["report", "explain"])
def test_a_refusal_prints_no_json(tmp_path, command):
    paths = write_job(tmp_path, [GIB, GIB])
    result = vramtrace(command, tmp_path, "--json", "--device", 5, status=2)
    assert (result.stdout, "no use of GPU 5" in result.error_line()) == ("", True)
    for path in paths:
        path.write_bytes(b"")
    result = vramtrace(command, tmp_path, "--json", status=2)
    assert (result.stdout, result.stderr.count("is empty")) == ("", 2)


@pytest.mark.parametrize("command", ["report", "explain"])
def test_a_large_job_comes_in_order_with_few_files_open(tmp_path, command):
    write_job(tmp_path, [GIB + rank * MIB for rank in range(200)])
    result = run_program("prlimit", "--nofile=32", VRAMTRACE, command, "--json", tmp_path)
    assert result.stderr == ""
    assert ranks_of(json.loads(result.stdout)["processes"]) == list(range(200))


@pytest.mark.parametrize("command", ["timeline", "steps", "leaks"])
def test_the_other_commands_take_the_folder(tmp_path, command):
    write_job(tmp_path, [GIB] * 3)
    assert ranks_of(vramtrace_json(command, tmp_path)["processes"]) == [0, 1, 2]
