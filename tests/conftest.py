"""Fixtures for every end-to-end test. docs/development.md shows how to use them."""

import os
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import Recorder  # noqa: E402
from support.hardware import NoGpuError, first_gpu  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--real-gpu", action="store_true", help="run the tests marked gpu, on real hardware"
    )


def pytest_sessionstart(session):
    try:
        if session.config.getoption("--real-gpu"):
            first_gpu()
    except NoGpuError as reason:
        pytest.exit(f"there is no GPU here: {reason}. `make test` needs none.", returncode=1)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--real-gpu"):
        others = [item for item in items if not item.get_closest_marker("gpu")]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if item not in others]


def path_from_environment(variable, meaning):
    value = os.environ.get(variable)
    if not value:
        pytest.skip(f"{variable} is unset; it names {meaning}")
    path = Path(value).absolute()
    assert path.exists(), f"{variable} names {path}, which does not exist"
    return path


@pytest.fixture(scope="session")
def real_gpu(pytestconfig):
    return pytestconfig.getoption("--real-gpu")


@pytest.fixture(scope="session")
def record(tmp_path_factory, real_gpu):
    """record(COMMAND..., gpu=, capacity=, options=, env=, status=) gives a shared Recording."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    return Recorder(shared / "recordings", real_gpu)


@pytest.fixture(scope="session")
def torch_python():
    return path_from_environment("VRAMTRACE_TEST_PYTHON", "a Python that has PyTorch")


@pytest.fixture(scope="session")
def torch_cuda12_python():
    return path_from_environment(
        "VRAMTRACE_TEST_PYTHON_CUDA12", "a Python that has a CUDA 12 build of PyTorch"
    )


@pytest.fixture(scope="session")
def tensorflow_python():
    return path_from_environment("VRAMTRACE_TEST_TENSORFLOW", "a Python that has TensorFlow")


@pytest.fixture(scope="session")
def jax_python():
    return path_from_environment("VRAMTRACE_TEST_JAX", "a Python that has JAX's CUDA plugin")


@pytest.fixture(scope="session")
def newest_jax_python():
    return path_from_environment("VRAMTRACE_TEST_JAX_NEWEST", "a Python that has JAX 0.12.1")


@pytest.fixture(scope="session")
def cupy_python():
    return path_from_environment("VRAMTRACE_TEST_CUPY", "a Python that has CuPy")


@pytest.fixture(scope="session")
def heavy_python():
    return path_from_environment("VRAMTRACE_TEST_HEAVY", "a Python that has PEFT and DeepSpeed")


@pytest.fixture(scope="session")
def engines_python():
    return path_from_environment("VRAMTRACE_TEST_ENGINES", "a Python that has ONNX Runtime and RMM")


@pytest.fixture(scope="session")
def vllm_python():
    return path_from_environment("VRAMTRACE_TEST_VLLM", "a Python that has vLLM")


@pytest.fixture(scope="session")
def llama_cpp():
    return path_from_environment("VRAMTRACE_TEST_LLAMA_CPP", "the folder of llama.cpp's commands")


@pytest.fixture(scope="session")
def nvcc():
    return Path(shutil.which("nvcc") or pytest.skip("nvcc is not installed"))


@pytest.fixture(scope="session")
def corpus():
    return path_from_environment("VRAMTRACE_CORPUS", "a folder of real snapshots and messages")
