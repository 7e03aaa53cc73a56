"""Steps, ranges and launch counts from vramtrace.h."""

import pytest

from support import PROGRAMS, ROOT, SIMULATOR, built_program, marked_line, run_program
from support.trace import Trace

SOURCE = PROGRAMS / "tracer" / "marks.c"


def launches_by_range(trace):
    names, launches = {}, {}
    for event in trace.events:
        if event.kind == "range_begin":
            names[event.id] = event.name
            launches.setdefault(event.name, 0)
        elif event.kind == "range_end":
            del names[event.id]
        elif event.kind == "launches":
            launches |= {name: launches[name] + event.count for name in names.values()}
    assert not names
    return launches


@pytest.mark.gpu
def test_launches_are_counted_by_range(traced):
    recording, trace = traced("marks")
    expected = {"before CUDA": 0, "on the GPU": 15, "inner": 9, "on the host": 0}
    assert launches_by_range(trace) == expected
    lines = [trace.line_in(step.stack, SOURCE) for step in trace.of_kind("step")]
    assert lines == [marked_line(SOURCE, "step")] * 3
    assert len(recording.json("steps")["steps"]) == 3


def test_marks_do_nothing_without_the_tracer(tmp_path):
    result = run_program(
        built_program("tracer/marks"), env={"LD_LIBRARY_PATH": SIMULATOR}, cwd=tmp_path
    )
    assert (result.stderr, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.parametrize("flags", ["-x c -std=c99 -fno-pie -no-pie", "-x c++ -std=c++11"])
def test_the_header_stands_alone(preloaded, tmp_path, flags):
    source = """#include <vramtrace.h>
        int main(void) { vramtrace_step(); return vramtrace_tracer() ? 0 : 1; }"""
    strict = "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT / 'include'}"
    run_program("cc", *flags.split(), *strict, "-", "-o", tmp_path / "marked", "-ldl", stdin=source)
    run_program(tmp_path / "marked", status=1)
    run_program(tmp_path / "marked", env=preloaded)


def test_nvtx_through_nvidias_own_header(record, torch_python, tmp_path):
    headers = list(torch_python.parents[1].glob("lib/*/site-packages/nvidia/**/nvtx3/nvToolsExt.h"))
    source = """
        #include <nvtx3/nvToolsExt.h>
        int cudaFree(void *);
        int main(void) {
            nvtxEventAttributes_t named = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
            nvtxDomainHandle_t own = nvtxDomainCreateA("own"), nccl = nvtxDomainCreateA("NCCL");
            cudaFree(0);
            nvtxRangeId_t id = nvtxRangeStartA("started");
            int depths = nvtxRangePushA("pushed") + 10 * nvtxRangePushW(L"wide");
            nvtxRangePop(), nvtxRangeEnd(id), nvtxRangePop();
            named.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
            named.message.registered = nvtxDomainRegisterStringA(own, "registered");
            nvtxDomainRangePushEx(own, &named), nvtxDomainRangePushEx(nccl, &named);
            nvtxDomainRangePop(nccl), nvtxDomainRangePop(own);
            nvtxMarkA("step"), nvtxMarkA("anything else");
            return depths != 10;
        }"""
    include, runtime = f"-I{headers[0].parents[1]}", SIMULATOR / "libcudart.so.13"
    run_program(
        "cc", include, "-xc", "-", "-xnone", runtime, "-ldl", "-o", tmp_path / "nvtx", stdin=source
    )
    trace = Trace(record(tmp_path / "nvtx").traces[0])
    assert list(launches_by_range(trace)) == ["started", "pushed", "wide", "registered"]
    assert [event.id for event in trace.of_kind("range_end")] == [3, 1, 2, 4]
    assert len(trace.of_kind("step")) == 1
