"""The pytest marker, as a user's pytest runs it."""

import shutil
import sys
from xml.etree import ElementTree

import pytest

from support import PROGRAMS, VRAMTRACE, run_program

TORCH_TEST = """
import pytest

@pytest.mark.vramtrace(budget="1GiB", no_leaks=True, simulate="t4")
def test_training():
    import torch

    model, losses = torch.nn.Linear(256, 256).cuda(), []
    for _ in range(10):
        output = model(torch.ones(1024, 256, device="cuda"))
        output.sum().backward()
        model.zero_grad()
        losses.append(output.detach())
"""


def run_pytest(folder, env, *words, launcher=()):
    """Each test's name, with how it ended and why."""
    pytest_words = ["-m", "pytest", "-p", "vramtrace.pytest_plugin", "--strict-markers"]
    words = [*pytest_words, "--junitxml=results.xml", *words]
    env = env | {"TMPDIR": folder}
    run_program(*launcher, sys.executable, *words, cwd=folder, env=env, status=1)
    return {
        case.get("name"): next(
            ((end.tag, f"{end.get('message')} {end.text}") for end in case), None
        )
        for case in ElementTree.parse(folder / "results.xml").iter("testcase")
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    shutil.copy(PROGRAMS / "package/budgets.py", folder / "test_budgets.py")
    return folder


@pytest.fixture(scope="module")
def results(folder, checkout_env):
    return run_pytest(folder, checkout_env, "--vramtrace-simulate", "t4")


@pytest.mark.parametrize("name", ["test_size[passes]", "test_passes"])
def test_within_its_limits(results, name):
    assert results[name] is None


@pytest.mark.parametrize(
    ("name", "ending", "words"),
    [
        ("test_size[fails by budget]", "failure", ["exceeds its budget", "66", "The trace is in"]),
        ("test_fails_by_leak", "failure", ["the test leaks", "test_budgets.py:"]),
        ("test_fails_by_oom", "failure", ["gpu.allocate(2048)", "AssertionError"]),
        ("test_fails_without_gpu_use", "failure", ["never used a GPU"]),
        ("test_fails_by_crash", "failure", ["ended with status 0"]),
        ("test_fails_by_bad_size", "failure", ["not 'plenty'"]),
        ("test_fails_by_bad_keyword", "failure", ["takes these keywords only"]),
        ("test_fails_by_bad_gpu", "failure", ["unknown GPU 't5'"]),
        ("test_is_skipped", "skipped", ["not today"]),
        ("test_is_expected_to_fail", "skipped", ["known"]),
    ],
)
def test_says_why(results, name, ending, words):
    assert results[name][0] == ending
    for word in words:
        assert word in results[name][1]


def test_with_xdist_a_selection_and_the_ini_option(folder, checkout_env):
    words = ["-n1", "-k", "test_size", "-o", "vramtrace_simulate=t4"]
    results = run_pytest(folder, checkout_env, *words)
    assert results.pop("test_size[passes]") is None
    [(_, reason)] = results.values()
    assert "exceeds its budget" in reason


def test_inherits_the_outer_simulated_gpu(folder, checkout_env):
    launcher = [VRAMTRACE, "run", "--simulate", "t4", "--no-record", "--"]
    results = run_pytest(folder, checkout_env, "-k", "by and size", launcher=launcher)
    assert "exceeds its budget" in results["test_size[fails by budget]"][1]


def test_finds_a_leak_in_pytorch_without_marks(torch_env, tmp_path):
    (tmp_path / "test_model.py").write_text(TORCH_TEST)
    _, reason = run_pytest(tmp_path, torch_env)["test_training"]
    assert "the test leaks" in reason
    assert "test_model.py:10" in reason
    assert "budget" not in reason
