"""Prints which export a driver's cuGetProcAddress gives for each name, version and flag."""

import ctypes
import itertools
import json
import re
import sys

VERSIONS = (2000, 3020, 7000, 11030, 11080, 12000, 12030, 12050, 12090, 13000, 13020, 14000)

driver, exports = ctypes.CDLL(sys.argv[1]), sys.stdin.read().split()
names = {ctypes.cast(driver[name], ctypes.c_void_p).value: name for name in exports}
bases = {re.sub(r"_.*", "", name) for name in exports} | {"", "cuMemAlloc_v2", "cuNothing"}
answers = {}
for base, version, flags in itertools.product(bases, VERSIONS, (0, 2)):
    new, old = ctypes.c_void_p(), ctypes.c_void_p()
    request = version, ctypes.c_uint64(flags)
    results = (
        driver.cuGetProcAddress_v2(base.encode(), ctypes.byref(new), *request, None),
        driver.cuGetProcAddress(base.encode(), ctypes.byref(old), *request),
    )
    answers[f"{base} {version} {flags}"] = [*results, names.get(new.value), names.get(old.value)]
print(json.dumps(answers))
