"""`leaks --at-exit`: what was never freed, bad frees, and the check for CI."""

import pickle

import pytest

from support import MIB, ROOT, built_program, marked_line, vramtrace, vramtrace_json
from support.made_trace import Kind, MadeTrace
from support.paths import PROGRAMS
from support.trace import Trace

SOURCE = PROGRAMS / "native" / "frees.c"


def line(mark):
    return marked_line(SOURCE, mark) if mark else None


@pytest.fixture
def scenario(record):
    return lambda name, **how: record(built_program("native/frees"), name, **how)


def check(run, *words, status):
    return run.json("leaks", "--at-exit", "--fail", *words, status=status)


def assert_each_kind_is_unfreed(found):
    keys = "line", "memory", "bytes", "blocks", "device"
    assert [tuple(row[key] for key in keys) for row in found["unfreed"]] == [
        (line("device"), "device", 64 * MIB, 1, 0),
        (line("managed"), "managed", 16 * MIB, 1, 0),
        (line("pinned"), "pinned", 8 * MIB, 1, None),
        (line("array"), "array", 4 * MIB, 1, 0),
        (line("registered"), "registered", 3 * MIB, 1, None),
        (line("pooled"), "device", 2 * MIB, 2, 0),
    ]


def assert_each_bad_free_is_named(found):
    def lines(row):
        calls = row, row["allocated_at"], row["first_freed_at"]
        return [call and call["line"] for call in calls]

    expected = [
        ("double", 3, "double", "twice allocated", "first free"),
        ("interior", 1, "interior", "inside allocated", None),
        ("mismatched", 1, "pinned as device", "pinned", None),
        ("mismatched", 1, "pooled as pinned", "pooled allocated", None),
        ("interior", 1, "pooled interior", "pooled allocated", None),
        ("double", 1, "pooled double", "pooled allocated", "pooled first free"),
        ("unknown_address", 1, "unknown", None, None),
    ]
    rows = sorted(found["bad_frees"], key=lambda row: row["line"])
    assert [(row["kind"], row["count"], *lines(row)) for row in rows] == [
        (kind, count, *map(line, marks)) for kind, count, *marks in expected
    ]


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["leaks", "reset"])
def test_lists_each_kind_of_memory_even_if_its_context_ends(scenario, name):
    found = check(scenario(name), status=1)

    assert_each_kind_is_unfreed(found)
    assert (found["bad_frees"], found["conclusive"]) == ([], True)


@pytest.mark.gpu
def test_a_program_that_frees_everything_passes(scenario):
    run = scenario("clean")

    assert "no leak, and no bad free" in run.text("leaks", "--at-exit", "--fail")
    assert "--at-exit" not in run.result.stderr + run.text("report")


@pytest.mark.gpu
def test_names_each_bad_free_with_its_earlier_calls(scenario):
    run = scenario("bad_frees")
    found = check(run, status=1)

    assert_each_bad_free_is_named(found)
    assert found["unfreed"] == []
    assert [row["offset_bytes"] for row in found["bad_frees"]] == [0, 256, 0, 0, 8, 0, None]
    assert "Use cudaFreeHost" in run.text("leaks", "--at-exit")


@pytest.mark.parametrize(("name", "allocations"), [("bad_frees", 4), ("during_capture", 1)])
def test_a_failed_free_is_no_allocation_and_no_step(scenario, name, allocations):
    run = scenario(name)
    kinds = [event.kind for event in Trace(run.traces[0]).events]

    assert kinds.count("driver_alloc") + kinds.count("block_alloc") == allocations
    assert run.json("steps")["devices"][0]["step_count"] == 0


def test_a_free_that_fails_for_another_reason_is_no_bad_free(scenario):
    assert check(scenario("during_capture"), status=0)["bad_frees"] == []


def test_threads_that_share_addresses_lose_no_block(scenario):
    run = scenario("threads")
    found = check(run, status=1)

    assert [(row["kind"], row["count"]) for row in found["bad_frees"]] == [("mismatched", 8000)]
    assert found["unfreed"] == []
    assert run.device()["peak_allocated_bytes"] <= 4 * MIB


def test_faults_in_a_gap_are_kept(scenario):
    run = scenario("in_the_middle", options=["--max-size", "1MiB"])
    found = check(run, status=1)

    assert not {"bad_free", "abandoned"} & {event.kind for event in Trace(run.traces[0]).events}
    assert_each_kind_is_unfreed(found)
    assert_each_bad_free_is_named(found)


def test_a_wrapper_is_divided_by_its_callers(scenario):
    run = scenario("wrapper")
    (site,) = check(run, status=1)["unfreed"]

    assert [(path["bytes"], path["blocks"]) for path in site["paths"]] == [
        (5 * MIB, 1),
        (3 * MIB, 3),
    ]
    assert f"3 MiB in 3 blocks, called from frees.c:{line('loop')} in wrapper" in run.text(
        "leaks", "--at-exit"
    )


def test_one_device_can_be_chosen(scenario):
    run = scenario("two_devices", options=["--gpus", 2])

    assert [row["device"] for row in check(run, status=1)["unfreed"]] == [1, 0]
    assert [row["bytes"] for row in check(run, "--device", 0, status=1)["unfreed"]] == [MIB]


def test_other_commands_point_to_the_check(scenario, record):
    run, program = scenario("leaks"), built_program("native/frees")
    job = record("sh", "-c", f"{program} leaks && {program} bad_frees")

    for text in run.result.stderr, run.text("report"), run.text("leaks"):
        assert "97 MiB in 7 blocks never freed: `vramtrace leaks --at-exit" in text
    assert "97 MiB in 7 blocks never freed, and 9 bad frees: " in job.result.stderr
    assert (
        len({row["pid"] for rows in ("unfreed", "bad_frees") for row in check(job, status=1)[rows]})
        == 2
    )


def test_what_a_framework_holds_is_kept_apart(record, torch_python):
    program = PROGRAMS / "native" / "torch_at_exit.py"
    found = check(record(torch_python, program), status=1)

    assert [(row["line"], row["bytes"]) for row in found["unfreed"]] == [
        (marked_line(program, "own"), 5 * MIB)
    ]
    assert {("cuBLAS", "device"), ("PyTorch", "pinned")} <= {
        (row["owner"], row["memory"]) for row in found["kept_apart"]
    }
    assert [cache["name"] for cache in found["caches"]] == ["PyTorch"]


def test_what_a_package_or_cubs_cache_holds_is_kept_apart(tmp_path):
    trace = MadeTrace()
    main = trace.native("/job/solver", "main")
    stacks = [
        trace.native(
            "/job/solver", "cub::CUB_300001_SM_750::CachingDeviceAllocator::DeviceAllocate", main
        ),
        trace.python("/env/site-packages/numba/cuda/driver.py", 7, parent=main),
        trace.native("/env/site-packages/mine/_core.so", "grow", main),
    ]
    for number, stack in enumerate(stacks, 1):
        trace.event(Kind.DRIVER_ALLOC, number, 1, stack, 0, number * MIB, number << 40)
    found = vramtrace_json("leaks", "--at-exit", "--own", "mine", trace.write(tmp_path / "a.vrt"))

    assert [row["owner"] for row in found["kept_apart"]] == ["numba", "CUB's cache"]
    assert [row["function"] for row in found["unfreed"]] == ["grow"]


def test_no_check_passes_without_an_exit(scenario):
    run = scenario("killed", status=None)
    result = vramtrace("leaks", "--at-exit", "--fail", run.folder, status=1)

    assert "cannot pass" in result.stderr
    assert "did not reach its exit" in result.stdout
    assert "never freed" not in result.stdout + run.result.stderr
    assert check(run, status=1)["conclusive"] is False


def test_no_check_passes_on_a_trace_that_lacks_bad_frees(tmp_path):
    (tmp_path / "all").write_text("leak:*\n")
    old = ROOT / "tests" / "golden" / "v1-driver.vrt"
    words = "leaks", "--at-exit", "--fail", "--suppressions", tmp_path / "all", old

    assert "earlier vramtrace" in vramtrace(*words, status=1).stderr


def test_a_snapshot_is_refused(tmp_path):
    segment = {"device": 0, "address": 1 << 40, "total_size": 2 * MIB, "stream": 0, "blocks": []}
    (tmp_path / "s.pickle").write_bytes(pickle.dumps({"segments": [segment]}))

    assert (
        "vramtrace run"
        in vramtrace("leaks", "--at-exit", tmp_path / "s.pickle", status=2).error_line()
    )


@pytest.mark.parametrize(
    ("content", "left"),
    [
        (b"leak:load\n", 3),
        (b"\xef\xbb\xbf# known\r\n\r\n  leak: lo*  # made once\r\n", 3),
        (f"leak:native/frees.c:{line('loop')}".encode(), 5),
        (b"leak:frees.c", 0),
        (b"leak:frees", 0),
        (b"leak:oad\nleak:rees.c\nfree:load\n", 8),
        (b"", 8),
    ],
)
def test_suppresses_leaks_with_a_matching_frame(scenario, tmp_path, content, left):
    (tmp_path / "known").write_bytes(content)
    found = check(scenario("wrapper"), "--suppressions", tmp_path / "known", status=int(left > 0))

    assert sum(row["bytes"] for row in found["unfreed"]) == left * MIB
    assert found["suppressed"]["bytes"] == (8 - left) * MIB


def test_suppresses_bad_frees_and_names_a_pattern_that_is_idle(scenario, tmp_path):
    (tmp_path / "known").write_text("free:make_bad_frees\nleak:gone\n")
    text = scenario("bad_frees").text(
        "leaks", "--at-exit", "--fail", "--suppressions", tmp_path / "known"
    )

    assert "Suppressed: 9 bad frees." in text
    assert "known:2 (leak:gone) matched nothing" in text
    assert "known:1" not in text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# known\nload\n", "known:2 is no suppression"),
        (b"leak:\n", "known:1 is no suppression"),
        (b'<?xml version="1.0"?>\n', "known:1 is no suppression"),
        ("leak:load\n".encode("utf-16"), "UTF-16"),
        (b"# known\rleak:load\r", "CR alone"),
        (None, "cannot open"),
    ],
)
def test_a_bad_file_of_suppressions_is_refused(scenario, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "known").write_bytes(content)
    words = "leaks", scenario("wrapper").folder, "--suppressions", tmp_path / "known"

    assert cause in vramtrace(*words, "--at-exit", status=2).error_line()
    assert "add --at-exit" in vramtrace(*words, status=2).error_line()
