"""Prints what CUDA and NVML say about the cards, with 10 MiB allocated on device 0."""

import ctypes
import json
import os
import uuid
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p, create_string_buffer


def describe_device(driver, device):
    name, identity, total = create_string_buffer(64), create_string_buffer(16), c_size_t()
    assert driver.cuDeviceGetName(name, len(name), device) == 0
    assert driver.cuDeviceGetUuid_v2(identity, device) == 0
    assert driver.cuDeviceTotalMem_v2(byref(total), device) == 0
    return {
        "name": name.value.decode(),
        "uuid": f"GPU-{uuid.UUID(bytes=identity.raw)}",
        "total": total.value,
    }


def describe_card(nvml, index):
    card, identity, count = c_void_p(), create_string_buffer(96), c_uint(4)
    entries = (c_uint64 * 3 * count.value)()
    assert nvml.nvmlDeviceGetHandleByIndex_v2(index, byref(card)) == 0
    assert nvml.nvmlDeviceGetUUID(card, identity, len(identity)) == 0
    assert nvml.nvmlDeviceGetComputeRunningProcesses_v3(card, byref(count), entries) == 0
    processes = [[entry[0] & 0xFFFFFFFF, entry[1]] for entry in entries[: count.value]]
    return {"uuid": identity.value.decode(), "processes": processes}


def describe_devices():
    driver, count = ctypes.CDLL("libcuda.so.1"), c_int()
    if driver.cuInit(0):
        return None
    assert ctypes.CDLL("libcudart.so.12").cudaMalloc(byref(c_void_p()), c_size_t(10 << 20)) == 0
    assert driver.cuDeviceGetCount(byref(count)) == 0
    return [describe_device(driver, device) for device in range(count.value)]


def describe_cards():
    try:
        nvml, count = ctypes.CDLL("libnvidia-ml.so.1"), c_uint()
    except OSError:
        return None
    if nvml.nvmlInit_v2() or nvml.nvmlDeviceGetCount_v2(byref(count)):
        return None
    return [describe_card(nvml, index) for index in range(count.value)]


print(json.dumps({"pid": os.getpid(), "devices": describe_devices(), "cards": describe_cards()}))
