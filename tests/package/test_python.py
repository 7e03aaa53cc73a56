"""The marks and the analyses of the Python package."""

import importlib
import sys

import pytest

from support import MIB, PROGRAMS, ROOT, VRAMTRACE, run_program

MARKED = PROGRAMS / "package" / "marked.py"


@pytest.fixture
def package(monkeypatch, checkout_env):
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.setenv("PATH", checkout_env["PATH"])
    return importlib.import_module("vramtrace")


@pytest.fixture
def marked(record, checkout_env):
    return record(sys.executable, MARKED, env=checkout_env)


def test_marks_do_nothing_without_the_tracer(package):
    assert not package.is_tracing()
    assert package.step() is None
    with pytest.raises(KeyError), package.range("work"):
        raise KeyError
    with pytest.raises(package.Error, match="vramtrace run"):
        package.report()


def test_marks_reach_the_trace(marked):
    steps = marked.json("steps")
    assert (steps["devices"][0]["source"], len(steps["steps"])) == ("marks", 6)
    ranges = {row["name"]: (row["count"], row["allocations"]) for row in steps["ranges"]}
    assert ranges == {"décor": (6, 6), "failing": (6, 6)}


def test_a_process_reads_its_own_latest_allocation(marked):
    assert marked.printed()["devices"][0]["final_allocated_bytes"] == 112 * MIB


def test_a_process_that_used_no_gpu_is_told_so(checkout_env, tmp_path):
    script = "import vramtrace; vramtrace.step(); vramtrace.report()"
    run = [VRAMTRACE, "run", "--", sys.executable, "-c", script]
    assert (
        "has not used a GPU yet"
        in run_program(*run, env=checkout_env, cwd=tmp_path, status=1).stderr
    )


@pytest.mark.parametrize("command", ["report", "explain", "timeline", "steps", "leaks"])
def test_analyses_give_the_commands_json(package, marked, command):
    assert getattr(package, command)(marked.folder) == marked.json(command)


def test_keywords_are_options(package, marked):
    report = package.report(marked.folder, by="stack", own=["marked.py", "x"], rank=None)
    assert report["devices"][0]["sites"][0]["file"] == str(MARKED)
    assert report["by"] == "stack"
    assert package.leaks(marked.folder, fail=True)["leaks"][0]["bytes_per_step"] == 2 * MIB
    assert len(package.timeline(marked.folder, from_=0, points=2)["devices"][0]["points"]) <= 2


def test_refusals_raise(package, marked, tmp_path):
    with pytest.raises(package.Error, match="missing"):
        package.report(tmp_path / "missing")
    with pytest.raises(package.Error, match="no option --colour"):
        package.report(marked.folder, colour=True)
    with pytest.raises(package.Error, match="fit takes a list"):
        package.fit("python train.py --batch-size {}")
    with pytest.raises(package.Error, match="compare takes a list"):
        package.compare(marked.folder)
    with pytest.raises(package.Error, match="its batch size"):
        package.predict([marked.folder, marked.folder])


def test_sizing_and_doctor(package, checkout_env, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", checkout_env["PYTHONPATH"])
    program = [sys.executable, "-c", "import gpu, sys; gpu.allocate({} * int(sys.argv[1]))", 1024]
    assert package.fit(program, simulate="t4", capacity="4GiB", output=tmp_path)["largest"] == 3
    runs = {2: tmp_path / "2", 3: tmp_path / "3"}
    assert package.predict(runs, at=5)["peak_allocated_bytes"] == 5120 * MIB
    assert package.compare(runs)["schema"] == package.compare(list(runs.values()))["schema"] == 1
    assert not package.replay(runs[3], capacity="2GiB")["fits"]
    assert package.doctor(sys.executable)["checks"]
