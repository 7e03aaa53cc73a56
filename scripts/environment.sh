# shellcheck shell=bash
# Source this to use the tools and the frameworks' environments that scripts/setup installed.

vramtrace_cache=${XDG_CACHE_HOME:-$HOME/.cache}/vramtrace
# Without cached bytecode, every import of a framework takes twice as long.
unset PYTHONDONTWRITEBYTECODE
export PATH=$PATH:$vramtrace_cache/tools/bin
export VRAMTRACE_TEST_PYTHON=${VRAMTRACE_TEST_PYTHON:-$vramtrace_cache/torch/bin/python}
export VRAMTRACE_TEST_PYTHON_CUDA12=${VRAMTRACE_TEST_PYTHON_CUDA12:-$vramtrace_cache/torch-cuda12/bin/python}
export VRAMTRACE_TEST_TENSORFLOW=${VRAMTRACE_TEST_TENSORFLOW:-$vramtrace_cache/tensorflow/bin/python}
export VRAMTRACE_TEST_JAX=${VRAMTRACE_TEST_JAX:-$vramtrace_cache/jax/bin/python}
export VRAMTRACE_TEST_JAX_NEWEST=${VRAMTRACE_TEST_JAX_NEWEST:-$vramtrace_cache/jax-newest/bin/python}
export VRAMTRACE_TEST_CUPY=${VRAMTRACE_TEST_CUPY:-$vramtrace_cache/cupy/bin/python}
export VRAMTRACE_TEST_HEAVY=${VRAMTRACE_TEST_HEAVY:-$vramtrace_cache/heavy/bin/python}
export VRAMTRACE_TEST_ENGINES=${VRAMTRACE_TEST_ENGINES:-$vramtrace_cache/engines/bin/python}
export VRAMTRACE_TEST_VLLM=${VRAMTRACE_TEST_VLLM:-$vramtrace_cache/vllm/bin/python}
if [[ -e $vramtrace_cache/llama.cpp/installed.txt ]]; then
    export VRAMTRACE_TEST_LLAMA_CPP=${VRAMTRACE_TEST_LLAMA_CPP:-$vramtrace_cache/llama.cpp/bin}
fi
export VRAMTRACE_TEST_NVIDIA=${VRAMTRACE_TEST_NVIDIA:-$vramtrace_cache/nvidia}
if [[ -e $vramtrace_cache/sysroot/installed.txt ]]; then
    export VRAMTRACE_SYSROOT=${VRAMTRACE_SYSROOT:-$vramtrace_cache/sysroot/x86_64-conda-linux-gnu/sysroot}
fi
