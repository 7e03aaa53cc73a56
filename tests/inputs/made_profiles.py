"""Small made-up files in the layouts of PyTorch's profiler."""

from support import GIB, MIB


def memory(time, address, size, allocated, reserved=40 * MIB, thread=1, name="[memory]", device=0):
    figures = {"Bytes": size, "Total Allocated": allocated, "Total Reserved": reserved}
    arguments = {"Device Type": 1, "Device Id": device, "Addr": address} | figures
    return {"ph": "i", "name": name, "tid": thread, "ts": time, "args": arguments}


def span(category, name, time, duration, thread=1, line=None):
    arguments = {"CallFrom": f"train.py:{line}"} if line else {}
    fields = {"ph": "X", "cat": category, "name": name, "tid": thread}
    return fields | {"ts": time, "dur": duration, "args": arguments}


def profile(events, **more):
    card = {"id": 0, "name": "Card", "totalGlobalMem": GIB}
    return {"schemaVersion": 1, "deviceProperties": [card], "traceEvents": events} | more


def step(number):
    """Keeps 2 MiB from line 12, and makes 8 MiB on autograd's thread under line 13."""
    time, floor = 100 * number, (10 + 2 * number) * MIB
    backward = "<built-in method run_backward of Engine object at 0x7f>"
    return [
        span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", time + 30, 9, 2),
        memory(time + 31.5, 4096, 8 * MIB, floor + 10 * MIB, thread=2),
        span("user_annotation", f"ProfilerStep#{number}", time, 90),
        span("cpu_op", "aten::mm", time + 11, 5),
        memory(time + 12, (number + 1) << 30, 2 * MIB, floor + 2 * MIB),
        memory(time + 60, 4096, -8 * MIB, floor + 2 * MIB),
        span("python_function", "train.py(10): step", time + 1, 80),
        span("python_function", "<built-in method mm>", time + 10, 8, line=12),
        span("python_function", backward, time + 20, 30, line=13),
    ]


def two_steps(**more):
    return profile(step(0) + step(1), **more)


def missed_events():
    return [
        memory(1, 100, -3 * MIB, 7 * MIB),  # From before the profile.
        memory(2, 200, MIB, 30 * MIB),  # Another thread took 22 MiB,
        memory(3, 200, 2 * MIB, 9 * MIB, 20 * MIB),  # and freed those and this address.
        memory(4, None, 2 * GIB, 9 * MIB, 20 * MIB, name="[OutOfMemory]"),
    ]


# Weights; then an activation that becomes a gradient, and a temporary.
RAW_TIMELINE = [
    [-1, 1, 4 * MIB, 0],
    [1000, 2, 2 * MIB, 4],
    [2000, 3, -2 * MIB, 4],
    [2000, 3, 2 * MIB, 5],
    [3000, 2, MIB, 3],
    [4000, 4, -MIB, 3],
]
PLOTTED_TIMELINE = [
    [50, 50, 52, 53, 54],
    [
        [0, 4 * MIB, 0, 0, temporary * MIB, activation * MIB, gradient * MIB, 0, 0]
        for temporary, activation, gradient in [
            (0, 0, 0),
            (0, 2, 0),
            (0, 0, 2),
            (1, 0, 2),
            (0, 0, 2),
        ]
    ],
]
