"""Runs a script whose CuPy uses the simulated GPU: python cupy_runtime.py LIBRARY SCRIPT.

CuPy's wheel has NVIDIA's runtime linked in, which cannot run on the simulated driver. CuPy calls it
through a thin binding, whose functions the other modules take out of capsules. This puts those of
libcupy_runtime.c into a few of them. The pool and its hooks stay CuPy's own, and no kernel can run.
"""

import ctypes
import runpy
import sys

from cupy_backends.cuda.api import runtime

REPLACED = ("getDevice", "getDeviceCount", "malloc", "mallocManaged", "free")


def check(status):
    if status:
        raise runtime.CUDARuntimeError(status)


if __name__ == "__main__":
    library = ctypes.CDLL(sys.argv[1])
    for name in REPLACED:
        capsule = ctypes.py_object(runtime.__pyx_capi__[name])
        ctypes.pythonapi.PyCapsule_SetPointer(capsule, library[f"binding_{name}"])
    sys.argv = sys.argv[2:]
    runpy.run_path(sys.argv[0], run_name="__main__")
