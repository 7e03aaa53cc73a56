"""A user's tests. Each name says how the test should end."""

import os

import pytest

import vramtrace

pytestmark = pytest.mark.skipif(not vramtrace.is_tracing(), reason="stands for: there is no GPU")


@pytest.fixture
def gpu():
    import gpu

    return gpu


@pytest.mark.vramtrace(budget="64MiB")
@pytest.mark.parametrize("size", [64, 66], ids=["passes", "fails by budget"])
def test_size(gpu, size):
    gpu.allocate(size)


@pytest.mark.vramtrace(no_leaks=True)
class TestLoop:
    @pytest.mark.vramtrace(budget=4 << 20)
    def test_passes(self, gpu):
        for _ in range(8):
            gpu.free(gpu.allocate(4))
            vramtrace.step()

    @pytest.mark.vramtrace(budget="1GiB")
    def test_fails_by_leak(self, gpu):
        for _ in range(8):
            gpu.allocate(4)
            vramtrace.step()


@pytest.mark.vramtrace(capacity="1GiB")
def test_fails_by_oom(gpu):
    gpu.allocate(2048)


@pytest.mark.vramtrace(budget="1GiB")
def test_fails_without_gpu_use():
    pass


@pytest.mark.vramtrace(budget="1GiB")
def test_fails_by_crash(gpu):
    gpu.allocate(2)
    os._exit(0)


@pytest.mark.vramtrace(budget="plenty")
def test_fails_by_bad_size(gpu):
    gpu.allocate(2)


@pytest.mark.vramtrace(bugdet="1GiB")
def test_fails_by_bad_keyword():
    pass


@pytest.mark.vramtrace(simulate="t5")
def test_fails_by_bad_gpu():
    pass


@pytest.mark.vramtrace
@pytest.mark.skip(reason="not today")
def test_is_skipped():
    pass


@pytest.mark.vramtrace
@pytest.mark.xfail(reason="known")
def test_is_expected_to_fail():
    raise KeyError
