/* Marks steps and ranges, and launches kernels in some of them. */
#include "scenario.h"

static const char kernel_source[] =
    ".version 6.0\n.target sm_52\n.address_size 64\n.visible .entry nothing() { ret; }\n";

static void launch(CUfunction kernel, int times)
{
    while (times--)
        CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

int main(void)
{
    CUfunction kernel;
    CUmodule module;

    vramtrace_range_push("before CUDA");
    open_device(0);
    vramtrace_range_pop();
    CHECK(cuModuleLoadData(&module, kernel_source));
    CHECK(cuModuleGetFunction(&kernel, module, "nothing"));
    for (int step = 0; step < 3; step++) {
        vramtrace_range_push("on the GPU");
        launch(kernel, 2);
        vramtrace_range_push("inner");
        CHECK(cuMemFree_v2(allocate(MIB)));
        launch(kernel, 3);
        vramtrace_range_pop();
        vramtrace_range_pop();
        moment("on the host");
        vramtrace_step(); /* mark: step */
    }
    vramtrace_range_pop();
    return 0;
}
