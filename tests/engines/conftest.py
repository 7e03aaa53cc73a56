import pytest

from support import EXAMPLES, run_program

# No engine may report its use, or reach beyond this machine.
QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "GGML_NO_BACKTRACE": "1",  # Or it attaches gdb to itself when it aborts.
    "VLLM_USE_FLASHINFER_SAMPLER": "0",  # That sampler is compiled by nvcc as vLLM starts.
}


@pytest.fixture(scope="session", autouse=True)
def quiet_engines():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in QUIET.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def blank_gguf(engines_python, tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "blank.gguf"
    run_program(engines_python, EXAMPLES / "blank_gguf.py", path)
    return path
